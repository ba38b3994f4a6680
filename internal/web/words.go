package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/web/summary"
)

// pageMessages replace those that are about nothing but a key.
var pageMessages = map[diag.Code]string{
	diag.WorstHourUnused: "No hour has 100 requests, so “In the worst hour” has no effect.",
	diag.DefaultSLO:      "The scenario gives no latency limit, so those in grey under “SLO” hold. Type your own.",
	diag.OldVersion: "The scenario file is of version 1. Unless it says otherwise, " +
		"it is tuned on its own traffic alone, and on a cluster with no delays.",
	diag.AdaptersFree: "Some engines here are taken to hold every LoRA adapter at no cost, so they may cost more " +
		"than is shown. Only the scenario file can give an engine its adapters' slots and load time.",
	diag.ConstrainedFree: "Some engines here have no overhead for constrained requests, so they may cost more " +
		"than is shown. Only the scenario file or a measured profile can give an engine one.",
}

// keysOfCodes has the key that settles a problem, for the codes whose messages do not name it with a flag.
var keysOfCodes = map[diag.Code]string{
	diag.BadRow:          "bad_rows",
	diag.TrafficGap:      "gaps",
	diag.AmbiguousChoice: "resource",
	diag.BuiltInPrice:    "on_demand",

	diag.FreshSeedMissesSLO: "margin",
	diag.AssumedTransfer:    "kv_transfer.tokens_per_second",
}

// cautionCodes are of the warnings that can make the answer itself wrong, and so stand beside it.
var cautionCodes = []diag.Code{
	diag.EnginesUnlike, diag.LowerPrecision, diag.ProfileInaccurate, diag.ContradictsProfile,
	diag.MayBeTotals, diag.StrayRows, diag.DoubtfulUnit, diag.MayCountTwice, diag.MissingPages,
	diag.FreshSeedMissesSLO, diag.RequestsTooLarge, diag.AdaptersFree, diag.ConstrainedFree,
}

// word says what a diagnostic found, and which of the page's fields bear on it.
func (d *draft) word(problem diag.Diagnostic) string {
	message := cmp.Or(pageMessages[problem.Code], phrase.Sentences(problem.MessageWithoutFlags))
	var labels []string
	for _, f := range d.fieldsFor(problem) {
		labels = append(labels, "“"+f.Label+"”")
	}
	switch last := len(labels) - 1; {
	case last > 0:
		return message + " Set " + strings.Join(labels[:last], ", ") + " or " + labels[last] + " to settle it."
	case last == 0:
		return message + " Set " + labels[0] + " to settle it."
	}
	return message
}

// fieldsFor returns the fields in view that settle a problem.
func (d *draft) fieldsFor(problem diag.Diagnostic) (fields []field) {
	keys := problem.Keys()
	if keys == nil {
		keys = []string{keysOfCodes[problem.Code]}
	}
	for _, key := range keys {
		if f, found := d.labels[key]; found {
			fields = append(fields, f)
		}
	}
	return fields
}

// caveats is what a reader should know of a result, in the page's words.
type caveats struct {
	Cautions, Lesser []string
	Assumed          []phrase.Fact
	PatchNotes       map[*summary.Patch][]string
}

func (d *draft) caveatsOf(s *summary.Summary) caveats {
	c := caveats{Cautions: slices.Clone(d.cautions), PatchNotes: map[*summary.Patch][]string{}}
	for _, w := range s.Warnings {
		w.Message = d.word(w.Diagnostic)
		if slices.Contains(cautionCodes, w.Code) {
			if !slices.Contains(c.Cautions, w.Message) { // the page has one message for several engines
				c.Cautions = append(c.Cautions, w.Message)
			}
		} else {
			c.Lesser = append(c.Lesser, phrase.Warning(s.Currency, w))
		}
	}
	for _, a := range s.Assumptions {
		c.Assumed = append(c.Assumed, phrase.Assumed(a))
	}
	for _, w := range s.Workloads {
		for i := 0; w.Patch != nil && i < len(w.Patch.Notes); i++ {
			c.PatchNotes[w.Patch] = append(c.PatchNotes[w.Patch], d.word(w.Patch.Notes[i]))
		}
	}
	return c
}
