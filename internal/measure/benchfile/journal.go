package benchfile

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/model"
)

const (
	journalVersion = 1
	journalStart   = `{"surgeplan_probe"`
)

// Journal is what a probe has saved: JSON Lines, each an Entry.
type Journal struct {
	Server      Server
	Runs        []Run
	Checks      []Check
	Starts      []Start
	Warnings    []string
	Speculation model.Speculation
	Constrained model.ConstrainedCost
	Done        bool
}

// Entry holds one of its fields. A later Server replaces an earlier one.
type Entry struct {
	Version     int          `json:"surgeplan_probe"`
	Server      *Server      `json:"server,omitempty"`
	Run         *Run         `json:"run,omitempty"`
	Check       *Check       `json:"check,omitempty"`
	Start       *Start       `json:"start,omitempty"`
	Speculation *Speculation `json:"speculation,omitempty"`
	Constrained *Constrained `json:"constrained,omitempty"`
	Warning     string       `json:"warning,omitempty"`
	Done        bool         `json:"done,omitempty"`
}

// Server is what was probed, and the lengths that the probe chose for it.
type Server struct {
	Target         string       `json:"target"` // a digest of the address and the options, which holds no secret
	Engine         string       `json:"engine,omitempty"`
	EngineVersion  string       `json:"engine_version,omitempty"`
	Model          string       `json:"model,omitempty"`
	Precision      string       `json:"precision,omitempty"`
	GPU            string       `json:"gpu,omitempty"`
	GPUs           int          `json:"gpus,omitempty"`
	Date           string       `json:"date,omitempty"`
	KVTokens       int          `json:"kv_tokens,omitempty"`
	KVOrigin       model.Origin `json:"kv_origin,omitempty"` // if the server did not state its KVTokens
	MaxSequences   int          `json:"max_sequences,omitempty"`
	MaxBatchTokens int          `json:"max_batch_tokens,omitempty"`
	MaxContext     int          `json:"max_context,omitempty"`
	ShortInput     int          `json:"short_input,omitempty"`
	LongInput      int          `json:"long_input,omitempty"`
	Output         int          `json:"output,omitempty"`

	// These are the means of the user's traffic, as far as there was time and room for them.
	UsualInput  int `json:"usual_input,omitempty"`
	UsualOutput int `json:"usual_output,omitempty"`
	// SeenBatchTokens is the budget of a step, as the probe saw it where the server did not state it.
	SeenBatchTokens int `json:"seen_batch_tokens,omitempty"`
}

// Run is one load, measured. Latencies are means over its good requests.
type Run struct {
	Name            string   `json:"name"`
	Workload        string   `json:"workload,omitempty"` // of the suite, which is not fitted
	Seconds         float64  `json:"seconds"`
	Concurrency     int      `json:"concurrency,omitempty"`
	Rate            float64  `json:"rate,omitempty"`
	Requests        int      `json:"requests"`
	Input           float64  `json:"input_tokens"`
	Output          float64  `json:"output_tokens"`
	InputSD         float64  `json:"input_tokens_sd"`
	OutputSD        float64  `json:"output_tokens_sd"`
	Prefix          float64  `json:"prefix_tokens,omitempty"`
	Cached          *float64 `json:"cached_tokens"` // as the server reported; null if it did not
	TTFTMS          float64  `json:"ttft_ms"`
	TPOTMS          float64  `json:"tpot_ms"`
	TokensPerSecond float64  `json:"output_tokens_per_second"`
	Jitter          float64  `json:"jitter_ratio"`
}

// Start is one timed start of the engine, in seconds from its launch.
type Start struct {
	Port       float64            `json:"port"`
	Healthy    float64            `json:"healthy"`
	FirstToken float64            `json:"first_token"`
	Warm       float64            `json:"warm"`
	Phases     map[string]float64 `json:"phases"`
}

// Speculation is a model.Speculation that the server showed during the probe.
type Speculation struct {
	Tokens     int     `json:"tokens"`
	Acceptance float64 `json:"acceptance"`
}

// Constrained is a model.ConstrainedCost that was measured with a JSON schema.
type Constrained struct {
	PerStepMS     float64 `json:"per_step_ms"`
	PerSequenceMS float64 `json:"per_sequence_ms"`
}

// featuresInRange reports whether a profile could hold the entry's Speculation or Constrained.
func (e Entry) featuresInRange() bool {
	if s := e.Speculation; s != nil {
		return s.Tokens >= 1 && s.Tokens <= serving.MaxDraftTokens && s.Acceptance >= 0 && s.Acceptance <= 1
	}
	c := e.Constrained
	return c == nil || min(c.PerStepMS, c.PerSequenceMS) >= 0 && max(c.PerStepMS, c.PerSequenceMS) <= 1e6
}

// ColdStart returns the start's phases.
func (s Start) ColdStart() (c model.ColdStart) {
	for _, phase := range c.Phases() {
		*phase.Seconds = max(0, s.Phases[phase.Name])
	}
	return c
}

// Total is the seconds until the engine served at its warm speed.
func (s Start) Total() float64 { return math.Round(s.ColdStart().Total()*1000) / 1000 }

// Line returns an entry as a journal holds it.
func (e Entry) Line() ([]byte, error) {
	e.Version = journalVersion
	line, err := json.Marshal(e)
	return append(line, '\n'), err
}

// Add takes in an entry.
func (j *Journal) Add(e Entry) {
	j.Done = e.Done
	switch {
	case e.Server != nil:
		j.Server = *e.Server
	case e.Run != nil:
		j.Runs = append(j.Runs, *e.Run)
	case e.Check != nil:
		j.Checks = append(j.Checks, Check{Requests: e.Check.Requests, after: len(j.Runs)})
	case e.Start != nil:
		j.Starts = append(j.Starts, *e.Start)
	case e.Speculation != nil:
		j.Speculation = model.Speculation(*e.Speculation)
	case e.Constrained != nil:
		j.Constrained = model.ConstrainedCost(*e.Constrained)
	case e.Warning != "":
		j.Warnings = append(j.Warnings, textfile.OneLine(e.Warning))
	}
}

// ReadJournal reads a probe's file. It also returns its length without a last line that a crash cut short.
func ReadJournal(path string) (j *Journal, whole int, err error) {
	text, err := textfile.ReadAll(path, 64<<20)
	if err != nil {
		return nil, 0, err
	}
	j = &Journal{}
	lines := bytes.SplitAfter(text, []byte("\n"))
	for i, line := range lines {
		var e Entry
		switch err := json.Unmarshal(line, &e); {
		case len(bytes.TrimSpace(line)) == 0:
		case err != nil && i == len(lines)-1 && i > 0:
			return j, whole, nil
		case err != nil || e.Version < 1 || !e.featuresInRange():
			return nil, 0, diag.At(path, i+1).Errorf(diag.BadJournal,
				"this is not a line that a probe wrote; remove it")
		case e.Version > journalVersion:
			return nil, 0, diag.At(path, i+1).Errorf(diag.BadJournal, "a newer surgeplan wrote this; upgrade")
		case e.Check != nil && !e.Check.follows(j.Checks):
			return nil, 0, diag.At(path, i+1).Errorf(diag.BadJournal,
				"this check lacks requests or their times; remove the line")
		default:
			j.Add(e)
		}
		whole += len(line)
	}
	return j, whole, nil
}

// Point returns a run as the fit takes it. Open loops are held out, to give the profile its error.
func (r Run) Point() model.Point {
	p := model.Point{
		Concurrency: r.Concurrency, Rate: r.Rate, Requests: r.Requests,
		Input: r.Input, Output: r.Output, Prefix: min(r.Prefix, r.Input),
		InputSD: r.InputSD, OutputSD: r.OutputSD, HasSpread: true,
		Probed: true, HeldOut: r.Rate > 0, Place: textfile.OneLine(r.Name),
		Metrics: model.Metrics{TTFTMS: r.TTFTMS, TPOTMS: r.TPOTMS, TokensPerSecond: r.TokensPerSecond},
	}
	if r.Rate > 0 {
		p.Burstiness = 1
	}
	// An engine hits whole blocks, so what it reports is the better figure.
	if r.Prefix > 0 && r.Cached != nil && *r.Cached > r.Prefix/2 {
		p.Prefix = min(*r.Cached, r.Input)
	}
	return p
}

// ShowsNoCache reports whether shared prefixes were tried and none was hit: by the server's
// own count, or if it gives none, by a TTFT that did not fall.
func (j *Journal) ShowsNoCache() (tried bool) {
	for _, r := range j.Runs {
		if r.Prefix < r.Input/3 || r.Workload != "" {
			continue
		}
		i := slices.IndexFunc(j.Runs, func(other Run) bool {
			return other.Prefix == 0 && other.Concurrency == r.Concurrency && math.Abs(other.Input-r.Input) < r.Input/10
		})
		hit := i < 0 || r.TTFTMS < 0.75*j.Runs[i].TTFTMS
		if r.Cached != nil {
			hit = *r.Cached > r.Prefix/4
		}
		if hit {
			return false
		}
		tried = true
	}
	return tried
}

// Setup returns what was probed.
func (s Server) Setup() Setup {
	line := textfile.OneLine
	return Setup{
		Engine: line(s.Engine), EngineVersion: line(s.EngineVersion), Model: line(s.Model),
		Precision: line(s.Precision), GPU: line(s.GPU), GPUs: max(s.GPUs, 0), Date: line(s.Date),
		Limits: model.Limits{
			KVTokens: max(s.KVTokens, 0), MaxSequences: max(s.MaxSequences, 0),
			MaxBatchTokens: max(s.MaxBatchTokens, 0), MaxContext: max(s.MaxContext, 0),
		},
	}
}

func (s *reader) readJournal(path string) (rows []Row, err error) {
	if s.probe, _, err = ReadJournal(path); err != nil {
		return nil, err
	}
	if s.given.Limits.KVTokens > 0 {
		s.probe.Server.KVOrigin = model.Imported
	}
	for _, text := range s.probe.Warnings {
		s.warnings.Warnf(diag.ProbeWarning, "%s", text)
	}
	for _, r := range s.probe.Steady() {
		row := Row{Setup: s.probe.Server.Setup(), Point: r.Point(), line: 1, named: true}
		row.Place = `"` + row.Place + `"`
		rows = append(rows, row)
	}
	return rows, nil
}
