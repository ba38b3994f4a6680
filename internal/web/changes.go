package web

import (
	"cmp"
	"slices"
	"strings"
)

// setting is a control's value in words, to say how two runs differ.
type setting struct {
	label, value string
	isDefault    bool   // nothing is typed
	isTick       bool   // it is a ticked option, which has no value
	file         string // tells two uploads of one name apart
}

func (f field) setting(given string) setting {
	if i := slices.IndexFunc(f.Choices, func(c choice) bool { return c.Value == given }); i >= 0 {
		given = f.Choices[i].Label
	}
	return setting{value: cmp.Or(given, f.Placeholder, "none"), isDefault: given == ""}
}

func (u upload) setting() setting { return setting{value: u.name, file: u.folder} }

func (d *draft) addSetting(prefix, label string, s setting) {
	s.label = strings.TrimSpace(prefix + " " + label)
	d.settings = append(d.settings, s)
}

// changes says how two runs' settings differ. A field that only the earlier has went with its engine or its traffic.
func changes(before, after []setting) (all []string) {
	for _, now := range after {
		i := slices.IndexFunc(before, func(s setting) bool { return s.label == now.label })
		switch {
		case i < 0 && now.isTick:
			all = append(all, now.label+" is added")
		case i < 0 && !now.isDefault:
			all = append(all, now.label+" is now "+now.value)
		case i < 0:
		case before[i].value != now.value:
			all = append(all, now.label+" from "+before[i].value+" to "+now.value)
		case before[i].file != now.file:
			all = append(all, now.label+" is a new upload of "+now.value)
		}
	}
	for _, old := range before {
		if old.isTick && !slices.Contains(after, old) {
			all = append(all, old.label+" is left out")
		}
	}
	return all
}
