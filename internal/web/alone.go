package web

import (
	"slices"
	"strings"
)

// workloadMenu has choices only among several workloads.
func (f *form) workloadMenu(name string) field {
	menu := field{Name: name, Label: "For the workload"}
	if len(f.Workloads) > 1 {
		for _, w := range f.Workloads {
			menu.Choices = append(menu.Choices, choice{w.Name, w.Label})
		}
	}
	return menu
}

// chosenWorkload returns the place of the one that a workloadMenu names.
func (d *draft) chosenWorkload(menu field) int {
	isChosen := func(w workloadForm) bool { return w.Name == d.values.Get(menu.Name) }
	return max(0, slices.IndexFunc(d.form.Workloads, isChosen))
}

// keepManifestsWorkload leaves only the workload that an uploaded manifest scales, since a strategy is tried on every
// workload. What they all share goes too, or else this one would seem to have it to itself.
func (d *draft) keepManifestsWorkload() {
	whole := d.form
	if len(whole.Workloads) == 1 || d.values.Get(whole.Today.File.Name) == "" {
		return
	}
	i := d.chosenWorkload(whole.Today.Workload)
	w := whole.base.Workloads[i]

	f := *whole
	f.Workloads = whole.Workloads[i : i+1]
	f.Engines = slices.DeleteFunc(slices.Clone(f.Engines), func(o option) bool { return !w.ServedBy(o.Label) })
	isQuota := func(b field) bool { return strings.HasPrefix(b.key, "cluster.") }
	f.Budget = slices.DeleteFunc(slices.Clone(f.Budget), isQuota)
	d.form = &f

	d.keys["workload"] = tablesOf(d.keys["workload"])[i : i+1]
	for _, shared := range []string{"cluster", "owned", "commitment"} {
		delete(d.keys, shared)
	}
	if own := lookUp(d.keys, "api", "workload"); own != nil {
		kept := table{}
		setKey(kept, lookUp(own, w.Name), w.Name)
		setKey(d.keys, kept, "api", "workload")
	}
	d.addSetting("", "The manifest's workload", setting{value: w.Name})
	d.cautions = append(d.cautions, "This answer is for the workload "+w.Name+" alone, with no quota and no GPUs "+
		"that are already paid for. Remove the manifest to see all the workloads again.")
}
