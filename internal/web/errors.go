package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
)

// formError is a message beside a control, or without one above the results.
type formError struct {
	Control string `json:"control"`
	Message string `json:"message"`
}

// controlMessages replace those that say to add a key, since a control takes only the value.
var controlMessages = map[diag.Code]string{
	diag.NoInputLengths:  "The traffic has no prompt lengths. Type a number such as 1000, or choose a preset.",
	diag.NoOutputLengths: "The traffic has no output lengths. Type a number such as 200.",
	diag.MissingKey:      "Type a value here too, since the fields beside it depend on it.",
	diag.MissingPrice:    "Its GPU needs another price. Type it under “Prices”.",
}

// report adds the errors that err holds, but only the first for each control.
func (d *draft) report(err error) {
	for _, one := range diag.Split(err) {
		placed := d.place(one)
		if !d.hasFailed(placed.Control) || placed.Control == "" && !slices.Contains(d.errors, placed) {
			d.errors = append(d.errors, placed)
		}
	}
}

func (d *draft) hasFailed(control string) bool {
	return slices.ContainsFunc(d.errors, func(e formError) bool { return e.Control == control })
}

// reportKeys adds what is wrong with the other fields of a draft that has failed already, so that all show at once.
// An error of any other key may only follow from the first failure.
func (d *draft) reportKeys(err error) {
	for _, one := range diag.Split(err) {
		if problem, found := diag.As(one); found && problem.Code == diag.BadKey && d.controlOf(problem.Key) != "" {
			d.report(problem)
		}
	}
}

// place puts an error beside the control of its file or key, or else that of the nearest table above the key.
func (d *draft) place(err error) formError {
	problem, found := diag.As(err)
	if !found {
		return formError{Message: phrase.Sentences(err.Error())}
	}
	for _, u := range d.uploads {
		if problem.File == u.name || problem.File == u.path() {
			return d.placeInFile(*problem, u)
		}
	}
	key := problem.Key
	for key != "" && d.controlOf(key) == "" {
		key = key[:max(0, strings.LastIndexByte(key, '.'))]
	}
	message := d.word(*problem)
	if key == problem.Key || problem.Code == diag.MissingPrice {
		message = cmp.Or(controlMessages[problem.Code], message)
	}
	if problem.File != "" {
		message = where(problem.File, problem.Line) + message
	}
	return formError{d.controlOf(key), message}
}

// placeInFile puts a question about a file beside the field that answers it.
func (d *draft) placeInFile(problem diag.Diagnostic, u chosenFile) formError {
	placed := formError{u.control, where(u.name, problem.Line) + d.word(problem)}
	fields := d.fieldsFor(problem)
	if fields == nil || problem.Code == diag.BadRow { // a bad row is best mended in the file
		return placed
	}
	placed.Control = fields[0].Name
	for _, t := range d.traffic {
		if t.control == u.control { // another workload's field may have the same label
			placed.Control = cmp.Or(d.controlOf(fmt.Sprintf("workload.%d.%s", t.workload, fields[0].key)), u.control)
		}
	}
	return placed
}

func where(file string, line int) string {
	if line == 0 {
		return file + ": "
	}
	return fmt.Sprintf("%s, line %d: ", file, line)
}

// controlOf returns a key's control. That of a length with a spread is its mean's.
func (d *draft) controlOf(key string) string { return cmp.Or(d.controls[key], d.controls[key+".mean"]) }
