package model

import (
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/serving"
)

var quantity = tomlfile.Between(0, 1e15)

// field is a value of a Provenance under its name in profile files.
type field[T any] struct {
	key   string
	value *T
}

func (p *Provenance) texts() []field[string] {
	return []field[string]{
		{"engine_version", &p.EngineVersion}, {"precision", &p.Precision}, {"date", &p.Date}, {"source", &p.Source},
	}
}

func (p *Provenance) origins() []field[Origin] {
	return []field[Origin]{{"throughput", &p.Throughput}, {"kv_capacity", &p.KVCapacity}, {"cold_start", &p.ColdStart}}
}

func (r *Range) bounds() []field[[2]float64] {
	return []field[[2]float64]{{"batch", &r.Batch}, {"input_tokens", &r.Input}, {"output_tokens", &r.Output}}
}

func (e *Errors) metrics() []field[Error] {
	return []field[Error]{{"ttft", &e.TTFT}, {"tpot", &e.TPOT}, {"e2e", &e.EndToEnd}, {"throughput", &e.Throughput}}
}

func (p *Point) counts() []field[int] {
	return []field[int]{{"concurrency", &p.Concurrency}, {"requests", &p.Requests}, {"prefix_groups", &p.PrefixGroups}}
}

func (p *Point) numbers() []field[float64] {
	return []field[float64]{
		{"rate", &p.Rate}, {"burstiness", &p.Burstiness}, {"input_tokens", &p.Input}, {"output_tokens", &p.Output},
		{"prefix_tokens", &p.Prefix}, {"input_tokens_sd", &p.InputSD}, {"output_tokens_sd", &p.OutputSD},
		{"ttft_ms", &p.TTFTMS}, {"tpot_ms", &p.TPOTMS}, {"output_tokens_per_second", &p.TokensPerSecond},
		{"ramp_seconds", &p.Pace.RampSeconds}, {"ramp_from", &p.Pace.RampFrom},
	}
}

// unknown is written for text that is not known, so that a reader sees the gap.
const unknown = "unknown"

func readProvenance(t *tomlfile.Table) (p Provenance) {
	for _, f := range p.texts() {
		if text := t.String(f.key, unknown); text != unknown {
			*f.value = text
		}
	}
	origins := []string{string(Probed), string(Imported), string(Quoted), string(Assumed)}
	for _, f := range p.origins() {
		if t.Has(f.key) {
			*f.value = Origin(origins[t.Choice(f.key, origins...)])
		}
	}
	p.Jitter = t.Float("jitter", 0, quantity)
	p.Drift = t.Float("drift", 0, quantity)
	p.Notes = t.Strings("notes", 1000)
	p.Starts = t.Floats("start_seconds", 1000, quantity)
	if speculation := t.Table("speculation"); t.Has("speculation") {
		speculation.Require("tokens", "3")
		speculation.Require("acceptance", "0.7")
		p.Speculation.Tokens = speculation.Int("tokens", 0, tomlfile.Between(1, serving.MaxDraftTokens))
		p.Speculation.Acceptance = speculation.Float("acceptance", 0, tomlfile.Share)
	}
	p.Range = readRange(t.Table("range"))
	p.Error = readErrors(t.Table("error"))
	if tool := t.Table("load_tool"); t.Has("load_tool") {
		p.LoadTool = &LoadTool{
			Rounds:      tool.Int("rounds", 10, tomlfile.Between(1, 1000)),
			Spread:      tool.Float("spread", 0, tomlfile.Between(0, 10)),
			MissedSteps: tool.Int("missed_steps", 0, tomlfile.Between(0, 10)),
			Burstiness:  tool.Float("burstiness", 1, tomlfile.Between(0.01, 10)),
		}
	}
	for _, point := range t.Tables("points") {
		p.Points = append(p.Points, readPoint(point))
	}
	return p
}

func readRange(t *tomlfile.Table) (r Range) {
	for _, f := range r.bounds() {
		copy(f.value[:], t.Floats(f.key, 2, quantity))
		if f.value[0] > f.value[1] {
			t.Fail(f.key, "write the least and then the most, such as [4, 64]")
		}
	}
	r.KVTokens = t.Float("kv_tokens", 0, quantity)
	return r
}

func readErrors(t *tomlfile.Table) (e Errors) {
	e.Points = t.Int("points", 0, quantity)
	for _, f := range e.metrics() {
		one := t.Table(f.key)
		f.value.Count = one.Int("count", 0, quantity)
		f.value.Median = one.Float("median", 0, quantity)
		f.value.Mean = one.Float("mean", 0, quantity)
		f.value.P80 = one.Float("p80", 0, quantity)
		f.value.P90 = one.Float("p90", 0, quantity)
	}
	return e
}

func readPoint(t *tomlfile.Table) (p Point) {
	for _, f := range p.counts() {
		*f.value = t.Int(f.key, 0, quantity)
	}
	for _, f := range p.numbers() {
		*f.value = t.Float(f.key, 0, quantity)
	}
	p.Probed = t.Bool("probed", false)
	p.HeldOut = t.Bool("held_out", false)
	p.Pace.RampExponential = t.Bool("ramp_exponential", false)
	if t.Bool("trace", false) {
		p.Pace.Trace = &Trace{}
	}
	p.HasSpread = t.Has("input_tokens_sd") || t.Has("output_tokens_sd")
	if err := p.Check(); err != nil {
		t.Fail("", "%v", err)
	}
	return p
}
