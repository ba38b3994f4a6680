package web

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// draft is the scenario that a form's values ask for.
type draft struct {
	values   url.Values
	keys     table
	uploads  map[int]upload    // by workload
	controls map[string]string // the name of each key's control, by the key's path
	settings []setting
	errors   []formError
}

// setting is a control's value in words, to say how two runs differ.
type setting struct{ label, value string }

// selectedValue is the value in the setting of a selected engine or strategy.
const selectedValue = "selected"

func (s *Server) draft(values url.Values) (*draft, error) {
	f := s.form
	keys, err := f.base.Portable()
	if err != nil {
		return nil, err
	}
	d := &draft{values: values, keys: keys, uploads: map[int]upload{}, controls: map[string]string{}}
	workloads := tablesOf(keys["workload"])
	for i, original := range workloads {
		workloads[i] = s.draftWorkload(d, i, original)
	}
	keys["workload"] = workloads
	keys["version"] = cmp.Or[any](keys["version"], int64(1))
	d.apply(keys, "", "", f.SLO)

	engines := d.keepSelected("engine", f.allEngines())
	d.bindEngines(f, workloads, engines)
	strategies := d.keepSelected("strategy", f.Strategies)
	for _, p := range f.Prices {
		if slices.ContainsFunc(engines, func(e option) bool { return e.GPU == p.GPU }) {
			d.applyPrice(p)
		}
	}
	if len(engines) == 0 {
		d.fail("engines", "Tick at least one engine.")
	}
	if !slices.ContainsFunc(strategies, func(o option) bool { return !o.reference }) {
		d.fail("strategies", "Tick at least one strategy that a real system could run.")
	}
	if rows := len(workloads) * len(engines) * len(strategies); rows > maxRows {
		d.fail("engines", "That makes %d rows, and the page plans up to %d. "+
			"Tick fewer engines or strategies, or use surgeplan plan.", rows, maxRows)
	}
	return d, nil
}

func (d *draft) fail(control, format string, args ...any) {
	d.errors = append(d.errors, formError{control, fmt.Sprintf(format, args...)})
}

func (d *draft) addSetting(prefix, label, value string) {
	d.settings = append(d.settings, setting{strings.TrimSpace(prefix + " " + label), value})
}

// apply sets the keys whose fields were edited, in the table at a path.
func (d *draft) apply(t table, path, labelPrefix string, fields []field) {
	for _, f := range fields {
		given := f.Value
		if d.values.Has(f.Name) {
			given = strings.TrimSpace(d.values.Get(f.Name))
		}
		d.controls[path+f.key] = f.Name
		d.addSetting(labelPrefix, f.Label, cmp.Or(given, f.Placeholder))
		if given == f.Value {
			continue
		}
		if value, ok := f.parse(given); ok {
			setKey(t, value, strings.Split(f.key, ".")...)
		} else {
			d.fail(f.Name, "%q is not a number; write one such as 1200 or 2.5, with no unit or comma", given)
		}
	}
}

// draftWorkload returns a workload's keys, with the traffic that the form chose for it.
func (s *Server) draftWorkload(d *draft, index int, original table) table {
	w := s.form.Workloads[index]
	path := fmt.Sprint("workload.", index)
	d.controls[path] = w.Name

	t, fields, origin := original, w.Given, w.Label
	switch source := d.values.Get(w.Name); source {
	case "", fromScenario:
	case fromPreset:
		t, fields, origin = presetKeys(), w.Preset, "a preset"
	case fromUpload:
		control := w.Name + ".file"
		d.controls[path+".trace"] = control
		u := d.chosenUpload(control, s.uploads)
		d.uploads[index] = u
		t, fields, origin = table{"trace": u.name}, slices.Concat(w.Upload, w.Reading), u.name
	default:
		d.fail(w.Name, "%q is not a source of traffic; reload the page", source)
	}
	// The SLO, and what counts as a spike, hold for any traffic.
	setKey(t, original["slo"], "slo")
	setKey(t, original["spikes"], "spikes")

	labelPrefix := ""
	if len(s.form.Workloads) > 1 {
		t["name"] = w.Label
		labelPrefix = w.Label + ":"
	}
	d.addSetting(labelPrefix, "Traffic", origin)
	d.apply(t, path+".", labelPrefix, fields)
	d.apply(t, path+".", w.Label+":", w.SLO)
	return t
}

func (d *draft) chosenUpload(control string, uploads *lru[upload]) upload {
	u, found := uploads.get(d.values.Get(control))
	if !found {
		d.fail(control, "Choose a file: a request log or a rate series.")
	}
	for _, other := range d.uploads {
		if found && strings.EqualFold(other.name, u.name) {
			d.fail(control, "Another workload has a file of this name, and one folder cannot hold both. Rename one.")
		}
	}
	return u
}

// keepSelected leaves only the selected engines or strategies in the scenario, and returns them.
func (d *draft) keepSelected(key string, options []option) (selected []option) {
	tables := []table{}
	baseline, _ := lookUp(d.keys, "baseline", key).(string)
	losesBaseline := baseline != ""
	for _, o := range options {
		if !d.values.Has(o.Name) {
			continue
		}
		t := maps.Clone(o.keys)
		path := fmt.Sprintf("%s.%d", key, len(tables))
		d.controls[path] = o.Name
		d.addSetting("The "+key, o.Label, selectedValue)
		d.apply(t, path+".", o.Label+":", o.Fields)
		selected = append(selected, o)
		tables = append(tables, t)
		if o.Label == strings.TrimSpace(baseline) {
			losesBaseline = false
		}
	}
	if losesBaseline { // it gives way to the usual one, which the result names
		setKey(d.keys, nil, "baseline", key)
	}
	d.keys[key] = tables
	return selected
}

func (d *draft) applyPrice(p priceForm) {
	t, found := lookUp(d.keys, "price", p.key).(table)
	if !found {
		t = table{}
	}
	d.apply(t, "price."+p.key+".", strings.ToUpper(p.GPU)+":", p.Fields)
	if len(t) > 0 {
		setKey(d.keys, t, "price", p.key)
	}
}

// text writes the scenario, which is both planned and downloaded.
func (d *draft) text() ([]byte, error) {
	text := bytes.NewBufferString("# Run with: surgeplan plan scenario.toml --out results\n")
	for _, i := range slices.Sorted(maps.Keys(d.uploads)) {
		fmt.Fprintf(text, "# Keep %s in the same folder as this file.\n", d.uploads[i].name)
	}
	encoder := toml.NewEncoder(text)
	encoder.Indent = ""
	err := encoder.Encode(d.keys)
	return text.Bytes(), err
}
