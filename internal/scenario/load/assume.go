package load

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// assume lists a default that moves money, once. Call it only where the key was left out and has an effect.
// why is a sentence or two that give the source. A version 1 file lists none.
func (r *reader) assume(key, value, why string) {
	same := func(a scenario.Assumption) bool { return a.Key == key && a.Value == value }
	if r.Version > 1 && !slices.ContainsFunc(r.Assumptions, same) {
		r.Assumptions = append(r.Assumptions, scenario.Assumption{Key: key, Value: value, Why: why})
	}
}

// assumeOrWarn is assume for a default of which version 1 warns.
func (r *reader) assumeOrWarn(key, value, why string, warning diag.Diagnostic) {
	r.assume(key, value, why)
	if r.Version == 1 {
		r.Warnings.AddOnce(warning)
	}
}

// assumeSinceV2 is assume for a default that version 1 lacks, and reports whether the caller is to apply it.
// For a version 1 file it notes the change instead. change follows "the plan would", as in "tune the signal".
func (r *reader) assumeSinceV2(key, value, why, change string) bool {
	r.assume(key, value, why)
	r.noteV2Change(change)
	return r.Version > 1
}

func (r *reader) noteV2Change(change string) {
	if r.Version == 1 && !slices.Contains(r.v2Changes, change) {
		r.v2Changes = append(r.v2Changes, change)
	}
}

// noteV2Changes tells a version 1 file what it would get from version 2, if that is anything.
func (r *reader) noteV2Changes(at diag.Position) {
	last := len(r.v2Changes) - 1
	if last < 0 {
		return
	}
	changes := r.v2Changes[last]
	if last > 0 {
		changes = strings.Join(r.v2Changes[:last], ", ") + " and " + changes
	}
	r.Warnings.AddOnce(at.Warningf(diag.OldVersion,
		"This scenario is version 1. With %s, the plan would %s.",
		diag.Either("version = 2 (--set version=2)", "version 2"), changes))
}
