package results

import (
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Sweep is the plans of some what-ifs. It is stored as JSON and read back, so its warnings are plain text.
type Sweep struct {
	Study      string           `json:"study,omitempty"`
	Estimate   bool             `json:"estimate"`
	Currency   finance.Currency `json:"currency"`
	Workloads  []string         `json:"workloads"`
	Engines    []string         `json:"engines"`
	Strategies []string         `json:"strategies"`
	Axes       []Axis           `json:"axes"`
	Points     []Point          `json:"points"`
	Warnings   []string         `json:"warnings"` // those that hold at every point
}

// Axis is a setting and the values that it takes.
type Axis struct {
	Key        string   `json:"key"`
	Values     []string `json:"values"`
	Multiplies bool     `json:"-"` // the values are factors on the scenario's own
}

// Numbers reads the values as numbers, or as seconds if they are durations. ok is false for any other kind, or a mix.
func (a Axis) Numbers() (numbers []float64, seconds, ok bool) {
	for i, value := range a.Values {
		x, err := strconv.ParseFloat(strings.TrimSuffix(value, "x"), 64)
		timed := err != nil
		if timed {
			x, err = units.ParseDuration(value)
		}
		if err != nil || !Figure(x).Known() || i > 0 && timed != seconds {
			return nil, false, false
		}
		numbers = append(numbers, x)
		seconds = timed
	}
	return numbers, seconds, true
}

// Point is one plan of a sweep.
type Point struct {
	// Values has one for each axis. It is nil for a point of a study that lies off them, which has a Probe.
	Values []string `json:"values"`
	Probe  *Probe   `json:"probe,omitempty"`
	Outcome
}

// Outcome is what a point's plan found.
type Outcome struct {
	Confidence float64        `json:"confidence"`
	Budget     *finance.Cents `json:"budget"` // nil unless every workload has a recommendation, and any quota holds
	Outlook    *CostRange     `json:"budget_outlook"`
	Quota      *QuotaVerdict  `json:"cluster"`  // nil without a quota
	Results    []Result       `json:"results"`  // in the plan's order, best first
	Warnings   []string       `json:"warnings"` // but for those on a missed SLO, which Results show
}

// Result is what a sweep keeps of a Row.
type Result struct {
	Workload          string        `json:"workload"`
	Engine            string        `json:"engine"`
	Strategy          string        `json:"strategy"`
	Setting           string        `json:"setting"`
	MeetsSLO          bool          `json:"meets_slo"`
	Attainment        float64       `json:"attainment"`
	Annual            finance.Cents `json:"annual_cost"`
	EffectivelyStatic bool          `json:"effectively_static"`
	Outlook           *Outlook      `json:"outlook"`
	Confident         *bool         `json:"reaches_confidence"` // nil without an outlook
}

// Cost returns the result's.
func (r *Result) Cost() Cost { return CostOf(r.Annual, r.Outlook) }

// eligible reports a result that its plan could recommend.
func (r *Result) eligible() bool { return r.MeetsSLO && (r.Confident == nil || *r.Confident) }

// Cost returns the budget's, which must be known.
func (o Outcome) Cost() Cost { return Cost{Trace: *o.Budget, Futures: o.Outlook} }

// Doubtful reports that some of a workload's results meet the SLO on the trace, and none reaches the confidence.
func (o Outcome) Doubtful(workload string) bool {
	meets := func(r Result) bool { return r.Workload == workload && r.MeetsSLO }
	return o.Winner(workload) == nil && slices.ContainsFunc(o.Results, meets)
}

// HasOutlook reports whether any result was tried on futures.
func (s *Sweep) HasOutlook() bool {
	return slices.ContainsFunc(s.Points, func(p Point) bool {
		return slices.ContainsFunc(p.Results, func(r Result) bool { return r.Outlook != nil })
	})
}

// Outcome is what a sweep keeps of a plan.
func (p *Plan) Outcome() Outcome {
	o := Outcome{Confidence: p.Scenario.Confidence, Warnings: p.Warnings.Without(diag.SLOMissed).Messages()}
	o.Quota = p.Cluster.verdict()
	if p.Budget.Missing == nil && p.Cluster.Holds() {
		o.Budget = new(p.Budget.Annual)
		o.Outlook = p.Budget.Outlook
	}
	for _, w := range p.Workloads {
		for _, r := range w.Rows {
			o.Results = append(o.Results, Result{
				Workload: w.Name, Engine: r.Engine.Name, Strategy: r.Strategy.Name, Setting: r.Settings.Summary(),
				MeetsSLO: r.MeetsSLO, Attainment: r.Run.Requests.Attainment(), Annual: r.Bill.Annual,
				EffectivelyStatic: r.EffectivelyStatic(), Outlook: r.Outlook, Confident: r.reaches(),
			})
		}
	}
	return o
}

// Label names the choice, which may be nil.
func (r *Result) Label() string {
	if r == nil {
		return "nothing"
	}
	return r.Engine + " with " + r.Strategy
}

// Best returns a workload's cheapest result that meets the SLO and reaches the confidence, or nil.
// An empty name matches any.
func (o Outcome) Best(workload, engine, strategy string) *Result {
	for i, r := range o.Results {
		if r.eligible() && r.Workload == workload && matches(engine, r.Engine) && matches(strategy, r.Strategy) {
			return &o.Results[i]
		}
	}
	return nil
}

// Winner returns the result that a workload's plan recommends, or nil.
func (o Outcome) Winner(workload string) *Result { return o.Best(workload, "", "") }

// RunnerUp returns the next after the winner, or nil, and the change in cost from the winner to it.
func (o Outcome) RunnerUp(workload string) (*Result, finance.Change) {
	winner := o.Winner(workload)
	for i, r := range o.Results {
		if r.eligible() && r.Workload == workload && &o.Results[i] != winner {
			return &o.Results[i], winner.Cost().To(r.Cost()).Change
		}
	}
	return nil, finance.Change{}
}

// Name says which point it is.
func (s *Sweep) Name(p Point) string {
	if p.Probe != nil {
		return p.Probe.String()
	}
	return s.describe(p, -1)
}

// describe lists a point's values, but for one axis.
func (s *Sweep) describe(p Point, except int) string {
	var parts []string
	for i, a := range s.Axes {
		if i != except {
			parts = append(parts, a.Key+" "+p.Values[i])
		}
	}
	return strings.Join(parts, ", ")
}

// GatherWarnings moves the warnings that hold at every point to the sweep's own.
func (s *Sweep) GatherWarnings() {
	// A point that plans one engine alone lacks the warnings on the others.
	ofOneEngine := func(p Point) bool { return p.Probe != nil && p.Probe.Engine != "" }
	whole := slices.DeleteFunc(slices.Clone(s.Points), ofOneEngine)
	for _, text := range whole[0].Warnings {
		if !slices.ContainsFunc(whole, func(p Point) bool { return !slices.Contains(p.Warnings, text) }) {
			s.Warnings = append(s.Warnings, text)
		}
	}
	for i, p := range s.Points {
		s.Points[i].Warnings = without(p.Warnings, s.Warnings)
	}
}

// MainWarnings returns those that hold at every point or at a study's base, and counts the points that have others.
func (s *Sweep) MainWarnings() (main []string, pointsWithMore int) {
	main = slices.Clone(s.Warnings)
	if s.Study == ColdStartStudy || s.Study == SensitivityStudy {
		main = append(main, s.Base().Warnings...)
	}
	for _, p := range s.Points {
		if len(without(p.Warnings, main)) > 0 {
			pointsWithMore++
		}
	}
	return main, pointsWithMore
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(text string) bool { return slices.Contains(unwanted, text) })
}

// WinnerChange is a pair of neighbouring points with different winners.
type WinnerChange struct {
	Workload string `json:"workload"`
	Key      string `json:"key"`
	From     string `json:"from"`
	To       string `json:"to"`
	At       string `json:"at"` // the other axes' values
	Before   string `json:"winner_before"`
	After    string `json:"winner_after"`
}

// WinnerChanges finds where the winner changes along each axis.
func (s *Sweep) WinnerChanges() []WinnerChange {
	all := []WinnerChange{}
	stride := 1 // between neighbours on the axis; the first axis changes fastest
	for axis, a := range s.Axes {
		for _, workload := range s.Workloads {
			for i, p := range s.Points {
				if p.Values != nil && p.Values[axis] == a.Values[0] {
					all = append(all, s.changesFrom(i, stride, axis, workload)...)
				}
			}
		}
		stride *= len(a.Values)
	}
	return all
}

func (s *Sweep) changesFrom(first, stride, axis int, workload string) (all []WinnerChange) {
	a := s.Axes[axis]
	winner := s.Points[first].Winner(workload)
	for step := 1; step < len(a.Values); step++ {
		p := s.Points[first+step*stride]
		if next := p.Winner(workload); p.displaces(winner, next) {
			all = append(all, WinnerChange{
				Workload: workload, Key: a.Key, From: a.Values[step-1], To: a.Values[step], At: s.describe(p, axis),
				Before: winner.Label(), After: next.Label(),
			})
			winner = next
		}
	}
	return all
}

// displaces reports whether next, the winner here, beats an earlier one. A tie does only if that has stopped scaling.
func (o Outcome) displaces(earlier, next *Result) bool {
	if earlier == nil || next == nil {
		return earlier != next
	}
	here := o.Best(earlier.Workload, earlier.Engine, earlier.Strategy)
	if here == nil {
		return true
	}
	return here.Cost().Expected() > next.Cost().Expected() || here.EffectivelyStatic && !next.EffectivelyStatic
}

// JSON returns the contents of sweep.json.
func (s *Sweep) JSON() ([]byte, error) {
	return Marshal(struct {
		Version int `json:"version"`
		*Sweep
		Changes []WinnerChange `json:"winner_changes"`
		Phases  []PhaseSaving  `json:"phases"`
		Swings  []Swing        `json:"sensitivity"`
	}{Version: Version, Sweep: s, Changes: s.WinnerChanges(), Phases: s.PhaseSavings(), Swings: s.Swings()})
}
