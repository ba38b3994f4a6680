package model

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

type writer struct{ bytes.Buffer }

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.Buffer, format+"\n", args...) }

func (w *writer) text(key, value string) {
	if value != "" {
		w.line("%s = %s", key, tomlfile.Quote(value))
	}
}

func (w *writer) number(key string, x float64) {
	if x != 0 {
		w.line("%s = %s", key, units.Plain(x))
	}
}

func numberList(values []float64) string {
	var items []string
	for _, x := range values {
		items = append(items, units.Plain(x))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// TOML writes the profile as a file that Load reads back to the same profile, but for the places of its points.
func (p *Profile) TOML() []byte {
	var w writer
	w.line("version = %d", formatVersion)
	w.text("engine", p.Engine)
	w.text("model", p.Model)
	w.text("gpu", p.GPU)
	w.line("gpus = %d\n\n[step]\nbase_ms = %s", p.GPUs, units.Plain(p.Step.BaseMS))
	for _, term := range p.Step.Terms()[1:] {
		w.number(term.Name, *term.MS)
	}
	if curve := p.Step.BatchCurveMS[:]; p.Step.BatchCurveMS != (BatchCurve{}) {
		for len(curve) > 1 && curve[len(curve)-1] == curve[len(curve)-2] {
			curve = curve[:len(curve)-1]
		}
		w.line("batch_curve_ms = %s # at 1, 2, 4, ... sequences", numberList(curve))
	}
	l, s := p.Limits, p.Scheduler
	w.line("\n[limits]\nmax_sequences = %d\nmax_batch_tokens = %d\nkv_tokens = %d",
		l.MaxSequences, l.MaxBatchTokens, l.KVTokens)
	w.number("max_context", float64(l.MaxContext))
	w.number("state_tokens", float64(l.StateTokens))
	w.number("window_tokens", float64(l.WindowTokens))
	w.number("window_weight", l.WindowWeight)
	w.line("\n[scheduler]\nbatching = %q\nchunked_prefill = %t\nprefix_cache = %t\nadmission = %q",
		s.Batching(), !s.NoChunkedPrefill, !s.NoPrefixCache, s.Admission)
	if s.Admission == ReservePart {
		w.line("reserve_tokens = %d\nreserve_ratio = %s", s.ReserveTokens, units.Plain(s.ReserveRatio))
	}
	if p.Constrained != (ConstrainedCost{}) {
		w.line("\n[constrained] # added to a step that decodes requests with a grammar")
		w.number("per_step_ms", p.Constrained.PerStepMS)
		w.number("per_sequence_ms", p.Constrained.PerSequenceMS)
	}
	w.line("\n[cold_start]")
	for _, phase := range p.ColdStart.Phases() {
		if *phase.Seconds > 0 {
			w.text(phase.Name, units.Exact(*phase.Seconds))
		}
	}
	w.provenance(&p.Provenance)
	return w.Bytes()
}

func (w *writer) provenance(p *Provenance) {
	w.line("\n[provenance]")
	for _, f := range p.texts() {
		w.text(f.key, cmp.Or(*f.value, unknown))
	}
	for _, f := range p.origins() {
		w.text(f.key, string(*f.value))
	}
	if p.Jitter > 0 {
		w.line("jitter = %s # the p99 gap between chunks over the p50", units.Plain(p.Jitter))
	}
	if p.Drift > 0 {
		w.line("drift = %s # how much the same requests' time varied during the probe", units.Plain(p.Drift))
	}
	if len(p.Starts) > 0 {
		w.line("start_seconds = %s # the first, and then the cached ones", numberList(p.Starts))
	}
	w.list("notes", len(p.Notes), func(i int) string { return tomlfile.Quote(p.Notes[i]) })
	w.list("points", len(p.Points), func(i int) string { return pointText(&p.Points[i]) })
	if s := p.Speculation; s.Tokens > 0 {
		w.line("\n[provenance.speculation] # it was on, so its gain is in [step]")
		w.line("tokens = %d\nacceptance = %s", s.Tokens, units.Plain(s.Acceptance))
	}
	if p.Range != (Range{}) {
		w.line("\n[provenance.range] # of the measurements")
		for _, f := range p.Range.bounds() {
			w.line("%s = %s", f.key, numberList(f.value[:]))
		}
		w.number("kv_tokens", p.Range.KVTokens)
	}
	if p.Error.Points > 0 {
		w.line("\n[provenance.error] # on points that the fit did not see\npoints = %d", p.Error.Points)
		for _, f := range p.Error.metrics() {
			e, bounds := f.value, ""
			if e.P80 > 0 {
				bounds = ", p80 = " + units.Plain(e.P80)
			}
			if e.P90 > 0 {
				bounds += ", p90 = " + units.Plain(e.P90)
			}
			if e.Count > 0 {
				w.line("%s = { count = %d, median = %s, mean = %s%s }",
					f.key, e.Count, units.Plain(e.Median), units.Plain(e.Mean), bounds)
			}
		}
	}
	if t := p.LoadTool; t != nil {
		w.line("\n[provenance.load_tool] # for validate; plans never use it")
		w.line("rounds = %d\nspread = %s\nmissed_steps = %d\nburstiness = %s",
			t.Rounds, units.Plain(t.Spread), t.MissedSteps, units.Plain(t.Burstiness))
	}
}

func (w *writer) list(key string, length int, item func(int) string) {
	if length == 0 {
		return
	}
	w.line("%s = [", key)
	for i := range length {
		w.line("  %s,", item(i))
	}
	w.line("]")
}

func pointText(p *Point) string {
	var pairs []string
	for _, f := range p.counts() {
		if *f.value != 0 {
			pairs = append(pairs, fmt.Sprintf("%s = %d", f.key, *f.value))
		}
	}
	for _, f := range p.numbers() {
		if *f.value != 0 || p.HasSpread && strings.HasSuffix(f.key, "_sd") {
			pairs = append(pairs, f.key+" = "+units.Plain(*f.value))
		}
	}
	if p.Pace.RampExponential {
		pairs = append(pairs, "ramp_exponential = true")
	}
	if p.Pace.Trace != nil {
		pairs = append(pairs, "trace = true")
	}
	if p.Probed {
		pairs = append(pairs, "probed = true")
	}
	if p.HeldOut {
		pairs = append(pairs, "held_out = true")
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}
