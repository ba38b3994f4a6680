package results

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/units"
)

// The ready-made sweeps.
const (
	ColdStartStudy   = "cold-start"
	AttainmentStudy  = "attainment"
	SensitivityStudy = "sensitivity"
)

// Probe is one change to the scenario: an input moved by a factor, or a phase taken out of an engine's cold start.
// The zero value is none.
type Probe struct {
	Input   string  `json:"input,omitempty"`
	Factor  float64 `json:"factor,omitempty"`
	Engine  string  `json:"engine,omitempty"`
	Phase   string  `json:"phase,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

func (p Probe) String() string {
	switch {
	case p.Input != "":
		return p.Input + " " + units.Plain(p.Factor) + "x"
	case p.Engine != "":
		return p.Engine + " without " + p.Phase
	}
	return "the scenario as it is"
}

// Base returns a study's point for the scenario as it is.
func (s *Sweep) Base() Point {
	return s.Points[slices.IndexFunc(s.Points, func(p Point) bool { return p.Probe != nil && *p.Probe == Probe{} })]
}

// PhaseSaving is what an engine's best choice would save without one phase of its cold start.
type PhaseSaving struct {
	Workload string `json:"workload"`
	Probe
	Saving *finance.Cents `json:"annual_saving"` // nil unless there is a choice both with it and without
}

// PhaseSavings is empty but for the cold-start study.
func (s *Sweep) PhaseSavings() []PhaseSaving {
	all := []PhaseSaving{}
	for _, workload := range s.Workloads {
		for _, p := range s.Points {
			if p.Probe == nil || p.Probe.Phase == "" || !p.plans(workload, p.Probe.Engine) {
				continue
			}
			one := PhaseSaving{Workload: workload, Probe: *p.Probe}
			with := s.Base().Best(workload, one.Engine, "")
			without := p.Best(workload, one.Engine, "")
			if with != nil && without != nil {
				one.Saving = new(with.Cost().To(without.Cost()).Saving().Exact)
			}
			all = append(all, one)
		}
	}
	return all
}

// plans reports whether an engine was tried on a workload.
func (o Outcome) plans(workload, engine string) bool {
	return slices.ContainsFunc(o.Results, func(r Result) bool { return r.Workload == workload && r.Engine == engine })
}

// Serves reports whether an engine was tried on a workload at any point.
func (s *Sweep) Serves(engine, workload string) bool {
	return slices.ContainsFunc(s.Points, func(p Point) bool { return p.plans(workload, engine) })
}

// Swing is the budget with one input lower and higher.
type Swing struct {
	Input string `json:"input"`
	Low   End    `json:"low"`
	High  End    `json:"high"`
}

// End is one side of a Swing.
type End struct {
	Factor  float64        `json:"factor"`
	Change  *finance.Cents `json:"change"`      // nil unless there is a budget both before and after
	Winners []string       `json:"new_winners"` // where they are not the scenario's own
}

// Swings is empty but for the sensitivity study. The widest comes first.
func (s *Sweep) Swings() []Swing {
	all := []Swing{}
	for i := 1; s.Study == SensitivityStudy && i+1 < len(s.Points); i += 2 {
		low, high := s.Points[i], s.Points[i+1]
		all = append(all, Swing{Input: low.Probe.Input, Low: s.end(low), High: s.end(high)})
	}
	width := func(s Swing) finance.Cents {
		if s.Low.Change == nil || s.High.Change == nil {
			return math.MaxInt64 // a lost SLO matters most
		}
		return max(0, *s.Low.Change, *s.High.Change) - min(0, *s.Low.Change, *s.High.Change)
	}
	slices.SortStableFunc(all, func(a, b Swing) int { return cmp.Compare(width(b), width(a)) })
	return all
}

func (s *Sweep) end(p Point) End {
	e := End{Factor: p.Probe.Factor, Winners: []string{}}
	base := s.Base()
	if p.Budget != nil && base.Budget != nil {
		e.Change = new(base.Cost().To(p.Cost()).Exact())
	}
	for _, workload := range s.Workloads {
		if next := p.Winner(workload); p.displaces(base.Winner(workload), next) {
			name := next.Label()
			if len(s.Workloads) > 1 {
				name += " for " + workload
			}
			e.Winners = append(e.Winners, name)
		}
	}
	return e
}
