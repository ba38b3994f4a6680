package web

import (
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Where a workload's traffic comes from.
const (
	fromScenario = "scenario"
	fromPreset   = "preset"
	fromUpload   = "upload"
)

// workloadForm has the fields of each source of traffic.
type workloadForm struct {
	Name, Label, Origin            string
	File, Bursts                   fileField
	Given, Preset, Upload, Reading []field
	SLO                            []field // the keys in which it overrides the scenario's
	Classes                        []classForm

	workload *scenario.Workload
}

// presetKeys is the traffic that a preset starts from.
func presetKeys() table {
	return table{"preset": "chat", "generate": table{
		"rate": int64(1), "duration": "7d",
		"spikes_per_day": int64(2), "spike_duration": "30m", "spike_factor": int64(3),
	}}
}

var (
	rateField  = number("generate.rate", "Requests a second", "the weekday mean", "").keeping()
	scaleField = number("scale", "Scale", "multiplies the volume", "1")
)

// shapeFields describe generated traffic, whose keys are in a table.
func shapeFields(t table) []field {
	span, swing := "7d", "0%"
	if lookUp(t, "generate", "stages") != nil {
		span = "its stages'"
	} else if t["preset"] != nil {
		swing = "the preset's"
	}
	return []field{
		duration("generate.duration", "Duration", "such as 7d or 3h", span, 3*units.Day),
		share("generate.daily", "Daily swing", "above and below the mean", swing, 1),
		number("generate.spikes_per_day", "Spikes a day", "", "0").stating(),
		duration("generate.spike_duration", "Spike length", "", "30m", 30*units.Minute),
		number("generate.spike_factor", "Spike height", "times the rate", "3"),
	}
}

func newWorkloadForm(index int, w *scenario.Workload, t table) workloadForm {
	name := fmt.Sprint("workload", index)
	f := workloadForm{Name: name, Label: w.Name, workload: w}
	f.Origin = fmt.Sprintf("%s: about %s requests over %s", w.Name,
		units.Count(units.Round(w.Trace.Size(), 3)), units.Duration(w.Trace.Span))
	f.File = fileField{Name: name + ".file", Label: "A request log or a rate series", IsTraffic: true}
	f.Bursts = fileField{Name: name + ".bursts", Label: "For a rate series, a short log that shows its bursts"}

	var given []field
	if w.Generated {
		if lookUp(t, "generate", "stages") == nil {
			given = append(given, rateField)
		}
		given = append(given, shapeFields(t)...)
	}
	if t["mix"] == nil {
		given = append(given, lengthFields(t, "the traffic's")...)
	}
	f.Given = bind(name+"."+fromScenario, t, append(given, scaleField)...)

	isOtherSpelling := func(name string) bool { return name == "summarization" }
	presets := slices.DeleteFunc(slices.Clone(catalog.PresetNames), isOtherSpelling)
	preset := menu("preset", "Preset", "lengths and shared prefixes", "", presets...).keeping()
	fields := slices.Concat([]field{preset, rateField}, shapeFields(presetKeys()), lengthFields(nil, "the preset's"))
	f.Preset = bind(name+"."+fromPreset, presetKeys(), fields...)

	preset = menu("preset", "Preset", "for a file without lengths", "none", append([]string{""}, presets...)...)
	withSpreads := table{"input_tokens": table{}, "output_tokens": table{}}
	fields = append([]field{preset, scaleField}, lengthFields(withSpreads, "the file's")...)
	f.Upload = bind(name+"."+fromUpload, nil, fields...)
	f.Reading = bind(name+"."+fromUpload, nil, readingFields()...)

	f.SLO = ownSLO(name, t)
	f.Classes = newClassForms(name, w, t)
	return f
}

// lengthFields asks for a mean and a spread where a workload's table has those, and otherwise for a fixed length.
func lengthFields(t table, placeholder string) (fields []field) {
	add := func(key, label string) {
		if _, varies := t[key].(table); varies {
			fields = append(fields,
				number(key+".mean", label, "the mean", placeholder).keeping(),
				number(key+".sd", label+", spread", "the standard deviation", "0"))
		} else {
			fields = append(fields, number(key, label, "a fixed length", placeholder).keeping())
		}
	}
	add("input_tokens", "Prompt tokens")
	add("output_tokens", "Output tokens")
	return fields
}

// workload returns a workload's keys, with the traffic that the form chose for it. It is written at a place in a list.
func (d *draft) workload(w workloadForm, place int, original table, isAlone bool) table {
	path := fmt.Sprint("workload.", place)
	d.controls[path] = w.Name

	t, fields, origin := original, w.Given, setting{value: w.Label}
	switch source := d.values.Get(w.Name); source {
	case "", fromScenario:
		d.applyClasses(w, path, t)
	case fromPreset:
		t, fields, origin.value = presetKeys(), w.Preset, "a preset"
		d.replaceMix(w, original, t)
	case fromUpload:
		u, _ := d.upload(w.File, "Choose a file: a request log or a rate series.")
		d.controls[path+".trace"] = w.File.Name
		d.traffic = append(d.traffic, uploadedTraffic{place, w.File.Name})
		t, fields, origin = table{"trace": u.name}, slices.Concat(w.Upload, w.Reading), u.setting()
		d.addBursts(w, path, t)
		d.replaceMix(w, original, t)
	default:
		d.fail(w.Name, "“%s” is not a source of traffic. Reload the page.", source)
	}
	for _, key := range []string{"slo", "spikes", "adapters", "constrained", "priority"} { // they hold for any traffic
		setKey(t, original[key], key)
	}
	if t["adapters"] != nil && w.Classes == nil { // there is still the same thing to take apart
		setKey(t, original["compare_apart"], "compare_apart")
	}

	labelPrefix := ""
	if !isAlone {
		labelPrefix = w.Label + ":"
	}
	if !isAlone || lookUp(d.keys, "api", "workload", w.Label) != nil { // else other traffic brings its own name
		t["name"] = w.Label
	}
	d.addSetting(labelPrefix, "Traffic", origin)
	d.apply(t, path+".", labelPrefix, fields)
	d.apply(t, path+".", w.Label+":", w.SLO)
	return t
}

// addBursts gives an uploaded series the log that shows its bursts, if there is one.
func (d *draft) addBursts(w workloadForm, path string, t table) {
	if d.values.Get(w.Bursts.Name) == "" {
		return
	}
	if u, found := d.upload(w.Bursts, ""); found {
		t["bursts_from"] = u.name
		d.controls[path+".bursts_from"] = w.Bursts.Name
		d.addSetting(w.Label+":", "Log of bursts", u.setting())
	}
}
