// Package benchfile reads the output of benchmark tools as measured points.
package benchfile

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/measure/layout"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// Setup is what was measured. Whatever a file does not say is zero.
type Setup struct {
	Engine, EngineVersion string
	Model, Precision      string
	GPU                   string
	GPUs                  int
	Date                  string
	Limits                model.Limits
}

// Row is one run of a load tool.
type Row struct {
	Setup
	model.Point
	Failed   int    // requests
	Unusable string // why it cannot be a point, if it cannot

	named         bool // its Place needs no file
	sharesPrefix  bool // even if it does not say how long
	statesNoLoad  bool // its format has no place for one
	hidesPrefix   bool // its format says elsewhere whether prompts share prefixes, and that was not found
	engineGuessed bool
	paced         string           // what drove it, if that was no steady load
	variant       string           // how the engine was run, beyond its Setup
	share         float64          // of the stated load that one replica had, if not all
	retold        int              // above zero for a report made from a tool's own file; the higher says more
	recorded      []traces.Request // those that the file lists, with their times
	doubts        []doubt
	file          string
	line          int
}

// Set is one sweep of one setup.
type Set struct {
	Setup
	Points   []model.Point
	Logs     []Log
	Files    []string
	Warnings []string

	probe *Journal
}

// JournalOf returns the probe among a set's files, or nil. It is no field or method,
// since package calibrate exports Set, and a journal's types must stay free to change.
func JournalOf(s *Set) *Journal { return s.probe }

// SetOf starts a set for a probe that is under way, without its points.
func SetOf(j *Journal) *Set { return &Set{Setup: j.Server.Setup(), probe: j} }

// Given is what the user says of the files. Setup fills gaps, and picks among several setups.
type Given struct {
	Setup
	Concurrency  int // for files that state no load
	Rate         float64
	PrefixTokens int // for files that state no prefix
	PrefixGroups int
	Replayed     string // the path of the trace that a run followed
	Decimal      byte
}

func (s *reader) warn(at diag.Position, code diag.Code, format string, args ...any) {
	s.warnings = append(s.warnings, at.Warningf(code, format, args...))
}

func (r *Row) position() diag.Position { return diag.At(r.file, r.line) }

// adopt fills the gaps in s from another setup.
func (s *Setup) adopt(o Setup) {
	s.Engine = predict.EngineName(cmp.Or(s.Engine, o.Engine))
	s.EngineVersion = cmp.Or(s.EngineVersion, o.EngineVersion)
	s.Model = cmp.Or(s.Model, o.Model)
	s.Precision = strings.ToLower(cmp.Or(s.Precision, o.Precision))
	s.GPU = predict.GPUName(cmp.Or(s.GPU, o.GPU))
	s.GPUs = cmp.Or(s.GPUs, o.GPUs)
	s.Date = cmp.Or(s.Date, o.Date)
	s.Limits.KVTokens = cmp.Or(s.Limits.KVTokens, o.Limits.KVTokens)
	s.Limits.MaxContext = cmp.Or(s.Limits.MaxContext, o.Limits.MaxContext)
	s.Limits.MaxSequences = cmp.Or(s.Limits.MaxSequences, o.Limits.MaxSequences)
	s.Limits.MaxBatchTokens = cmp.Or(s.Limits.MaxBatchTokens, o.Limits.MaxBatchTokens)
}

// add takes in a row, unless it is unusable.
func (s *reader) add(row Row, anyShares bool) error {
	at := row.position()
	s.settlePace(&row)
	if row.statesNoLoad && row.Unusable == "" && s.given.Concurrency == 0 && s.given.Rate == 0 {
		row.inferConcurrency()
		s.warn(at, diag.LoadInferred, "%s states no load, so it is read as a closed loop of %d, from its throughput "+
			"and latency. If it was not, pass --concurrency or --rate.", row.Place, row.Concurrency)
	}
	row.fillIn(s.given, anyShares)
	row.chooseLoop()
	if why := row.whyUnusable(); why != "" {
		s.warn(at, diag.MeasurementLeftOut, "%s is left out: %s.", row.Place, why)
		return nil
	}
	if row.share > 0 {
		row.scaleLoad(row.share)
	}
	if err := row.Check(); err != nil {
		return at.Errorf(diag.BadMeasurement, "%v", err)
	}
	if row.Failed*100 > row.Requests {
		s.warn(at, diag.FailedRequests, "%s: %s failed, so its means cover only the rest.",
			row.Place, units.Plural(row.Failed, "request"))
	}
	if row.Requests > 0 && 2*row.Requests <= row.Concurrency {
		s.warn(at, diag.LoadInferred, "%s has only %s for its %d clients, so that is the most in flight.",
			row.Place, units.Plural(row.Requests, "request"), row.Concurrency)
	}
	s.warnOfDoubts(row)
	s.adopt(row.Setup)
	s.Points = append(s.Points, row.Point)
	return nil
}

// warnOfDoubts gives each warning at the first row that has it.
func (s *reader) warnOfDoubts(row Row) {
	if row.engineGuessed && s.given.Engine == "" {
		row.doubt(diag.ValueAssumed, "The engine is taken to be vllm from the load tool's settings, "+
			"which name only the form of its requests. If it was another, pass --engine.")
	}
	if row.hidesPrefix && row.Prefix == 0 {
		row.doubt(diag.LoadInferred, "No config.yaml lies beside inference-perf's reports, so their prompts are "+
			"taken to share nothing. If they did, add that file, or pass --prefix-tokens and --prefix-groups.")
	}
	if text := layout.Disagreement(s.given.GPUs, row.GPUs); text != "" && !row.Probed {
		row.doubt(diag.ValueAssumed, text)
	}
	for _, d := range row.doubts {
		if !slices.Contains(s.doubted, d) {
			s.doubted = append(s.doubted, d)
			s.warn(row.position(), d.code, "%s", d.text)
		}
	}
}

// fillIn gives a row the load and the prefix that it lacks.
// If any row is known to share prefixes, a given prefix is for those rows alone.
func (r *Row) fillIn(given Given, anyShares bool) {
	if r.Concurrency == 0 && r.Rate == 0 {
		r.Concurrency, r.Rate = given.Concurrency, given.Rate
	}
	if r.Prefix == 0 && (r.sharesPrefix || !anyShares) {
		r.Prefix = float64(given.PrefixTokens)
	}
	if r.Prefix > 0 {
		r.PrefixGroups = cmp.Or(r.PrefixGroups, given.PrefixGroups)
	}
	if r.sharesPrefix && r.Prefix == 0 {
		r.Unusable = cmp.Or(r.Unusable, "its prompts share prefixes of a length that it does not give; "+
			"pass --prefix-tokens and --prefix-groups")
	}
}

func (r *Row) whyUnusable() string {
	switch {
	case r.Unusable != "":
		return r.Unusable
	case min(r.TTFTMS, r.TPOTMS, r.TokensPerSecond) < 0:
		return "a mean is negative, which is physically impossible"
	case r.Metrics == model.Metrics{}:
		return "it has no TTFT, TPOT or throughput"
	}
	return ""
}

// unlimitedRate is the requests a second above which a rate means all at once.
const unlimitedRate = 1e6

// chooseLoop makes a rate with a cap on concurrency one kind of loop or the other, by whether the cap was reached.
func (r *Row) chooseLoop() {
	if r.Rate > unlimitedRate {
		r.Rate = 0
		r.Concurrency = cmp.Or(r.Concurrency, r.Requests)
		if r.Concurrency == 0 {
			r.Unusable = "its rate is unlimited, so it needs a concurrency or a number of requests"
		}
	}
	if r.Rate == 0 || r.Concurrency == 0 {
		return
	}
	switch inFlight := r.Rate * cmp.Or(r.EndToEndMS(r.Output), r.TPOTMS*r.Output) / 1000; {
	case inFlight >= 0.9*float64(r.Concurrency),
		inFlight == 0 && r.TokensPerSecond > 0 && r.TokensPerSecond < 0.9*r.Rate*r.Output:
		r.Rate, r.Burstiness = 0, 0
	case inFlight > 0 || r.TokensPerSecond > 0:
		r.Concurrency = 0
	default:
		r.Unusable = "it has both a concurrency and a rate, and too little else to show which held; " +
			"blank one of them"
	}
}

// inferConcurrency gives a run that states no load the closed loop that Little's law implies.
func (r *Row) inferConcurrency() {
	inFlight := r.inFlight()
	if !(inFlight > 0 && inFlight < 1e6) {
		return
	}
	// The ramp at the end keeps the mean a little under the setting, which is usually round.
	r.Concurrency = max(1, int(math.Round(inFlight)))
	least := inFlight / 1.01
	for _, round := range []float64{math.Exp2(math.Ceil(math.Log2(least))), 10 * math.Ceil(least/10)} {
		if round >= 1 && round < 1.08*inFlight {
			r.Concurrency = int(round)
			return
		}
	}
}
