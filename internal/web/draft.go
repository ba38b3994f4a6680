package web

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/search"
)

// draft is the scenario that a form's values ask for.
type draft struct {
	form   *form // without what the draft leaves out
	values url.Values
	store  *lru[upload]

	keys     table
	question *search.Question // nil for a plan
	splits   bool             // the search tries separate prefill and decode pools
	uploads  []chosenFile
	traffic  []uploadedTraffic
	settings []setting
	errors   []formError
	cautions []string // of what the settings leave out of the scenario

	withoutClasses []table // the workloads whose classes other traffic replaced

	controls map[string]string // the name of each key's control, by the key's path
	labels   map[string]field  // those in view, by their keys within their own tables
}

// chosenFile is an upload, and the control that it was chosen with.
type chosenFile struct {
	upload
	control string
}

type uploadedTraffic struct {
	workload int
	control  string
}

func (s *Server) draft(values url.Values) (*draft, error) {
	keys, err := s.form.base.Portable()
	if err != nil {
		return nil, err
	}
	keys["version"] = cmp.Or[any](keys["version"], int64(1))
	d := &draft{
		form: s.form, values: values, store: s.uploads, keys: keys,
		controls: map[string]string{}, labels: map[string]field{},
	}
	if values.Get(modeControl) == searchMode {
		d.draftSearch(s.form)
		return d, nil
	}
	d.keepManifestsWorkload()
	f := d.form
	workloads := tablesOf(keys["workload"])
	for i, original := range workloads {
		workloads[i] = d.workload(f.Workloads[i], i, original, len(s.form.Workloads) == 1)
	}
	keys["workload"] = workloads
	d.applySLO(f)
	d.applyPrices(f.Prices, d.chooseRows(f, workloads))
	d.apply(keys, "", "", f.Budget)
	return d, nil
}

func (d *draft) fail(control, format string, args ...any) {
	d.errors = append(d.errors, formError{control, fmt.Sprintf(format, args...)})
}

// typed returns a field's text, or the text that it means when it is empty.
func (d *draft) typed(f field) string {
	if !d.values.Has(f.Name) {
		return f.Value
	}
	given := strings.TrimSpace(d.values.Get(f.Name))
	if given == f.Value {
		return given
	}
	return cmp.Or(given, f.emptyMeaning)
}

func (d *draft) isEdited(f field) bool { return d.typed(f) != f.Value }

// apply sets the keys whose fields were edited, in the table at a path. A key keeps its value if the text is bad.
func (d *draft) apply(t table, path, labelPrefix string, fields []field) {
	for _, f := range fields {
		given := d.typed(f)
		d.controls[path+f.key] = f.Name
		d.labels[strings.TrimSuffix(f.key, ".mean")] = f
		d.addSetting(labelPrefix, f.Label, f.setting(given))
		if !d.isEdited(f) {
			continue
		}
		var value any
		var err error
		if given != "" {
			value, err = f.parse(given)
		}
		if err != nil {
			d.fail(f.Name, "%s", phrase.Sentences(err.Error()))
			continue
		}
		setKey(t, value, strings.Split(f.key, ".")...)
	}
}

// selected returns the options that are ticked. The noun is for the list of settings.
func (d *draft) selected(noun string, options []option) (ticked []option) {
	for _, o := range options {
		if d.values.Has(o.Name) {
			d.addSetting(noun, o.Label, setting{isTick: true})
			ticked = append(ticked, o)
		}
	}
	return ticked
}

// upload returns the file that a control names. If it has none, it fails with the message.
func (d *draft) upload(f fileField, ifNone string) (upload, bool) {
	id := d.values.Get(f.Name)
	u, found := d.store.get(id)
	hasItsName := func(other chosenFile) bool { return strings.EqualFold(other.name, u.name) }
	switch {
	case id == "":
		d.fail(f.Name, "%s", ifNone)
	case !found:
		d.fail(f.Name, "The server no longer holds this file. Choose it again.")
	case slices.ContainsFunc(d.uploads, hasItsName):
		d.fail(f.Name, "Another of your files has this name, and one folder cannot hold both. Rename one.")
	default:
		d.uploads = append(d.uploads, chosenFile{u, f.Name})
		return u, true
	}
	return upload{}, false
}

// paths says where the uploads lie, by their names.
func (d *draft) paths() map[string]string {
	paths := map[string]string{}
	for _, u := range d.uploads {
		paths[u.name] = u.path()
	}
	return paths
}

// heading opens a scenario that is downloaded.
func (d *draft) heading() string {
	text := "# Run with: surgeplan plan scenario.toml --out results\n"
	for _, u := range d.uploads {
		if d.question == nil || u.path() != d.question.Config {
			text += fmt.Sprintf("# Keep %s in the same folder as this file.\n", u.name)
		}
	}
	return text
}

// text writes the scenario, which is both planned and downloaded.
func (d *draft) text() ([]byte, error) {
	text := bytes.NewBufferString(d.heading())
	encoder := toml.NewEncoder(text)
	encoder.Indent = ""
	err := encoder.Encode(d.keys)
	return text.Bytes(), err
}
