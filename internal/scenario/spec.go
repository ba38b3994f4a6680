// Package scenario holds the question that a plan answers: traffic, engines, strategies and prices.
// It reads no files. Package load makes a Spec, and [Spec.With] makes variations of it.
package scenario

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// DefaultSLO holds where a scenario states none.
var DefaultSLO = stats.SLO{TTFT: 2, TPOT: 0.05, Attainment: 0.99, WorstHour: 0.9}

// Spec asks for every workload under each of its engines and every strategy.
// Nothing in it changes once it is loaded, so its variations share whatever they leave alone.
type Spec struct {
	Version    int // of the file, which decides only its defaults
	Seed       uint64
	Workloads  []*Workload
	Engines    []*Engine
	Strategies []*Strategy
	Fleet      *fleet.Fleet // of the strategies that have none of their own
	Baseline   Baseline
	// Quota is the most GPUs that the workloads may hold together, by lower-case type. Other types have no limit.
	Quota map[string]int
	Outlook
	Warnings    diag.List
	Assumptions []Assumption
	Inputs      Inputs
}

// Inputs is what a Spec was read from, for a report to name.
type Inputs struct {
	Names     []string // of the scenario, and then of the files that it names, without their folders
	Overrides int      // the keys that were set beside it
}

// Assumption is a default that moves money. Key is the scenario's key that changes it, and Why gives its source.
type Assumption struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Why   string `json:"why"`
}

// GraceKey is that of the one assumption whose value is not known until a plan has measured its engines.
const GraceKey = "fleet.grace"

// Baseline names what savings are measured against. An empty name matches any.
type Baseline struct{ Engine, Strategy string }

// Outlook is what a scenario asks beyond the ranking.
type Outlook struct {
	Currency finance.Currency
	Margin   float64 // the share of extra traffic that settings must hold
	// Confidence is the share of futures in which the SLO must hold. At zero, settings are tuned on the trace itself.
	Confidence float64
	Months     int
	Growth     finance.Growth
	Buying
	API          *APIPrice            // to compare with; nil for none
	WorkloadAPIs map[string]*APIPrice // in its place, by the workloads' names
	Stress       Stress
}

// Stress is the further replays of a recommendation.
type Stress struct {
	Seeds  int
	Growth []float64 // shares of extra traffic, rising
	Asked  bool      // or else only what was tuned is tested
}

// Workload is traffic and its SLO.
type Workload struct {
	Name      string
	SLO       stats.SLO
	Start     time.Time // the zero time if neither the traffic nor the scenario gives one
	Generated bool      // and not recorded
	Traffic   Traffic
	// CompareApart asks what a deployment for each class, or else for each adapter, would cost.
	CompareApart bool
	// Classes is nil, or one for each part of a mix. Each is then held to its own SLO, and SLO is the highest class's.
	Classes  []Class
	Engines  []string // the names of those that may serve it; nil for all
	Priority int      // the higher gets the GPUs of a shared cluster
	// LevelSpread is the standard deviation of the logarithm of a future's level. If negative, it is measured.
	LevelSpread float64

	// These follow from Traffic and the seed.
	Trace  *traces.Trace
	Spikes traces.Spikes
	Bursts Bursts // of its first part
}

// Run places the traffic in time.
func (w *Workload) Run() calendar.Run {
	return calendar.Run{Start: cmp.Or(w.Start, calendar.Undated), Span: w.Trace.Span}
}

// ClientTimeout is how long a client waits for a first token. Work that has only a deadline waits at least for that.
func (w *Workload) ClientTimeout(f *fleet.Fleet) float64 {
	if math.IsInf(w.SLO.TTFT, 1) {
		return max(f.Timeout, w.SLO.EndToEnd)
	}
	return f.Timeout
}

// Engine is a profile with its price.
type Engine struct {
	Name         string
	Profile      *model.Profile
	Features     serving.Features // as given; see FeaturesFor
	FirstCome    bool             // its scheduler ignores priorities
	Price        finance.Price
	BuiltInPrice bool // the scenario gave none
	// ModelContext is the context of the profile's model, where that is known and the profile sets no limit.
	ModelContext int
	Build        float64 // the seconds of a replica's GPUs that compiling a model takes
	FixedCosts   []FixedCost
	// Provisioning is the wait for a new node, on a fleet that leaves it to the engine. It is zero if the cold start
	// covers the node.
	Provisioning float64
	Split        *Split // nil unless it prefills in another pool
}

// FixedCost is paid each year for an engine, whatever its traffic.
type FixedCost struct {
	Name   string
	Annual finance.Cents
}

// Fixed sums the fixed costs.
func (e *Engine) Fixed() (sum finance.Cents) {
	for _, c := range e.FixedCosts {
		sum = min(sum+c.Annual, finance.MaxCents)
	}
	return sum
}

// HourlyPrice is what one replica costs on demand.
func (e *Engine) HourlyPrice() float64 { return float64(e.Profile.GPUs) * e.Price.OnDemand }

// Strategy is a way to size the fleet.
type Strategy struct {
	Name string
	strategy.Settings
}

// UsesSpot reports whether any strategy runs on spot nodes.
func (s *Spec) UsesSpot() bool {
	return slices.ContainsFunc(s.Strategies, func(s *Strategy) bool { return s.Fleet.Cluster.Spot.Share > 0 })
}
