package review

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/traces"
)

// observe returns a replay of the actual traffic with the replicas that really ran in place of its own.
// The replay still gives the times that were not observed, and the GPUs that are billed but hold no replica.
func (r *reviewer) observe(replayed *usage) (*usage, error) {
	u := *replayed
	u.gpus = map[string]*gpuUsage{}
	for gpu, own := range replayed.gpus {
		u.gpus[gpu] = &gpuUsage{span: own.span, changes: slices.Clone(own.changes), spot: own.spot}
	}
	files, err := r.observedFiles()
	if err != nil {
		return nil, err
	}
	for i, w := range r.workloads {
		if files[w] == nil {
			r.Warnings.Warnf(diag.ActualAssumed, "No --observed is given for %s, so its replicas are the replay's.",
				w.Name)
			continue
		}
		pools := u.cases[i].PoolRuns(u.runs[i])
		if len(pools) > 1 {
			return nil, diag.Errorf(diag.BadArgument, "%s has a prefill and a decode pool, which one count of "+
				"replicas cannot describe; leave out its --observed, and give --bill", w.Name)
		}
		stretches, err := r.readObserved(w, files[w])
		if err != nil {
			return nil, err
		}
		own, gpus := u.gpus[pools[0].GPU], float64(pools[0].ReplicaGPUs)
		for _, s := range stretches {
			own.changes = append(own.changes, change{s.Start, gpus * s.Observed}, change{s.End, -gpus * s.Observed})
		}
		for _, s := range joined(stretches) {
			own.add(pools[0].Changes, func(c stats.Change) int { return c.Live }, -gpus, s.Start, s.End)
		}
	}
	return &u, nil
}

// joined makes one of the stretches that follow each other without a gap.
func joined(stretches []results.Stretch) (all []results.Stretch) {
	for _, s := range stretches {
		if last := len(all) - 1; last >= 0 && all[last].End == s.Start {
			all[last].End = s.End
		} else {
			all = append(all, s)
		}
	}
	return all
}

func (r *reviewer) observedFiles() (map[*workload][]string, error) {
	files := map[*workload][]string{}
	names := each(r.workloads, func(w *workload) string { return w.Name })
	for _, argument := range r.request.Observed {
		i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(argument, name+"=") })
		if i < 0 && len(names) > 1 {
			return nil, diag.At("--observed "+argument, 0).Errorf(diag.AmbiguousChoice,
				"write WORKLOAD=FILE, where WORKLOAD is one of: %s", strings.Join(names, ", "))
		}
		w := r.workloads[max(i, 0)]
		files[w] = append(files[w], strings.TrimPrefix(argument, w.Name+"="))
	}
	return files, nil
}

// readObserved returns the observations that lie within the actual traffic, on its clock.
func (r *reviewer) readObserved(w *workload, paths []string) ([]results.Stretch, error) {
	series, err := traces.OpenAll(paths, traces.Options{Reading: r.request.Reading})
	if err != nil {
		return nil, err
	}
	period := &scenario.Workload{Trace: &traces.Trace{Span: r.Span}}
	if r.Start != nil {
		period.Start = *r.Start
	}
	var aligned results.Backtest
	notes, err := aligned.Align(period, series)
	for _, d := range notes {
		if d.Code == diag.ObservationsPartial {
			d.Message = "The observations cover only part of the traffic, and the replay gives the rest. " +
				"Check their time zone."
		}
		d.Message = w.Name + ": " + d.Message
		r.Warnings.AddOnce(d)
	}
	return aligned.Stretches, diag.At(paths[0], 0).Locate(err)
}
