package model

import (
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

// formatVersion is the newest profile format that this package reads.
const formatVersion = 1

// SGLang's rule once its reserve has decayed, which is the default for partial admission.
const (
	defaultReserveTokens = 4096
	defaultReserveRatio  = 0.098
)

var (
	batchingNames  = []string{"mixed", "prefill-first"}
	admissionNames = []string{Grow: "grow", ReservePart: "reserve-part", ReserveFull: "reserve-full"}
)

// Load reads a profile from a TOML file. Errors name the file, the line and the fix.
func Load(path string) (*Profile, error) { return read(tomlfile.Load(path)) }

// Parse reads a profile from TOML text. name stands for the text in errors.
func Parse(name string, text []byte) (*Profile, error) { return read(tomlfile.Parse(name, text)) }

func read(file *tomlfile.File, err error) (*Profile, error) {
	if err != nil {
		return nil, err
	}
	root := file.Root()
	root.Version(formatVersion)
	root.Require("gpu", `"h100"`)
	root.Require("gpus", "1")
	p := &Profile{
		Engine:    root.String("engine", ""),
		Model:     root.String("model", ""),
		GPU:       root.String("gpu", ""),
		GPUs:      root.Int("gpus", 1, tomlfile.Between(1, 1024)),
		Step:      readStep(root.Table("step")),
		Limits:    readLimits(root.Table("limits")),
		Scheduler: readScheduler(root.Table("scheduler")),

		Provenance: readProvenance(root.Table("provenance")),
	}
	constrained := root.Table("constrained")
	p.Constrained.PerStepMS = constrained.Float("per_step_ms", 0, tomlfile.Between(0, 1e6))
	p.Constrained.PerSequenceMS = constrained.Float("per_sequence_ms", 0, tomlfile.Between(0, 1e6))
	phases := root.Table("cold_start")
	for _, phase := range p.ColdStart.Phases() {
		*phase.Seconds = phases.Duration(phase.Name, 0, tomlfile.Between(0, units.Week))
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

func readStep(t *tomlfile.Table) (s Step) {
	t.Require("base_ms", "13.3")
	for _, term := range s.Terms() {
		*term.MS = t.Float(term.Name, 0, tomlfile.Between(0, 1e6))
	}
	curve := t.Floats("batch_curve_ms", len(s.BatchCurveMS), tomlfile.Between(0, 1e6))
	for i := 0; i < len(s.BatchCurveMS) && len(curve) > 0; i++ {
		s.BatchCurveMS[i] = curve[min(i, len(curve)-1)]
	}
	if s.decodesInstantly() {
		t.Fail("base_ms", "a decode step would take no time; use the milliseconds a token takes for one request alone")
	}
	return s
}

func readLimits(t *tomlfile.Table) Limits {
	t.Require("max_sequences", "1024")
	t.Require("max_batch_tokens", "8192")
	t.Require("kv_tokens", "500000")
	count := tomlfile.Between(1, 1e15)
	return Limits{
		MaxSequences:   t.Int("max_sequences", 1, count),
		MaxBatchTokens: t.Int("max_batch_tokens", 1, count),
		KVTokens:       t.Int("kv_tokens", 1, count),
		MaxContext:     t.Int("max_context", 0, count),
		StateTokens:    t.Int("state_tokens", 0, tomlfile.Between(0, 1e9)),
		WindowTokens:   t.Int("window_tokens", 0, tomlfile.Between(0, 1e9)),
		WindowWeight:   t.Float("window_weight", 0, tomlfile.Between(0, 1e6)),
	}
}

func readScheduler(t *tomlfile.Table) Scheduler {
	s := Scheduler{
		PrefillFirst:     t.Choice("batching", batchingNames...) == 1,
		NoChunkedPrefill: !t.Bool("chunked_prefill", true),
		NoPrefixCache:    !t.Bool("prefix_cache", true),
		Admission:        Admission(t.Choice("admission", admissionNames...)),
	}
	if s.Admission == ReservePart {
		s.ReserveTokens = t.Int("reserve_tokens", defaultReserveTokens, tomlfile.Between(1, 1e9))
		s.ReserveRatio = t.Float("reserve_ratio", defaultReserveRatio, tomlfile.Share)
		return s
	}
	for _, key := range []string{"reserve_tokens", "reserve_ratio"} {
		if t.Has(key) {
			t.Fail(key, `has no effect here; set admission = "reserve-part" or remove it`)
		}
	}
	return s
}
