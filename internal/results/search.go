package results

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// Search is the ways to deploy one model for one workload.
type Search struct {
	Model       string        // empty if its name is not known
	Precision   string        // of the checkpoint
	Deployments []*Deployment // best first, after Finish
	Rejected    []Rejection
	Prospects   []Prospect // the first is of Deployments[0]
	Warnings    diag.List
	Assumptions []scenario.Assumption
	// BusiestDay is set if the latencies are of that day alone.
	BusiestDay bool
	// Untried has the flags that would allow lower precisions.
	Untried    []string
	SplitTrial *SplitTrial // nil if the search was told not to split
}

// Deployment is a shape under its best strategy.
type Deployment struct {
	Shape
	Layout
	Name     string // of its engine in a scenario
	Measured string // the profile that took the place of an estimate, if any

	Plan *Plan // of this shape alone
	// Sketch is a quick plan of it, if there was one. It is also the Plan of a shape that went no further.
	Sketch     *Plan
	Annual     finance.Cents // what it is ranked by; Finish sets it
	OneReplica finance.Cents // what that costs a year, and so the least that a fleet can
	TTFT, TPOT stats.Latency

	Launch      Command // nil for an engine whose flags are not known
	LaunchNotes []string
	Calibrate   Command // nil for a measured shape
	Pools       []Pool  // of a split deployment, in place of Launch and Calibrate
}

// BestRow is the first row of a plan of one workload.
func (p *Plan) BestRow() *Row { return p.Workloads[0].Rows[0] }

// Row is the deployment's best strategy.
func (d *Deployment) Row() *Row { return d.Plan.BestRow() }

// Profile is the deployment's replica.
func (d *Deployment) Profile() *model.Profile { return d.Row().Engine.Profile }

// Sketched reports a deployment that was only planned quickly.
func (d *Deployment) Sketched() bool { return d.Plan == d.Sketch }

// Eligible reports a deployment that meets the SLO and reaches the confidence.
func (d *Deployment) Eligible() bool { return d.Row().eligible() }

// SpeedError is the share by which the deployment's speed may be off.
func (d *Deployment) SpeedError() float64 { return d.Row().Engine.SpeedError() }

// Rounded is the annual cost to three digits, which is as many as a sketch can claim.
func (d *Deployment) Rounded() finance.Cents { return roughly(d.Annual) }

func roughly(c finance.Cents) finance.Cents { return finance.FromDollars(units.Round(c.Dollars(), 3)) }

// Winner returns the cheapest eligible deployment, or nil.
func (s *Search) Winner() *Deployment {
	if len(s.Deployments) > 0 && s.Deployments[0].Eligible() {
		return s.Deployments[0]
	}
	return nil
}

// AtFullPrecision returns the cheapest eligible deployment that is as precise as the checkpoint, or nil.
func (s *Search) AtFullPrecision() *Deployment {
	for _, d := range s.Deployments {
		if d.Eligible() && !d.Lower() {
			return d
		}
	}
	return nil
}

// OverWinner is what a deployment costs a year more than the winner, of which there must be one.
func (s *Search) OverWinner(d *Deployment) finance.Cents {
	return finance.Change{From: s.Winner().Annual, To: d.Annual}.Whole()
}

// Finish prices and ranks the deployments, and adds the warnings and assumptions of the best.
func (s *Search) Finish() {
	if len(s.Deployments) == 0 {
		return
	}
	for _, d := range s.Deployments {
		d.Annual = d.Row().Bill.Annual
	}
	s.correctSketches()
	slices.SortStableFunc(s.Deployments, compareDeployments)
	best := s.Deployments[0]
	if best.Eligible() && best.Lower() {
		s.Warnings.Warnf(diag.LowerPrecision, "The winner runs in %s, which is a lower precision than the "+
			"checkpoint's. Nothing here measures the quality of its answers, so test that first.", best.Formats())
	}
	for _, w := range best.Plan.AllWarnings() {
		s.Warnings.AddOnce(w.Diagnostic)
	}
	s.Assumptions = best.Plan.Scenario.Assumptions
}

// correctSketches scales the cost of each sketch as the full plan of the cheapest shape scaled its own.
// A sketch that was too hopeful would otherwise seem to beat the shapes that were planned in full.
func (s *Search) correctSketches() {
	var best *Deployment
	for _, d := range s.Deployments {
		if d.Sketch != nil && !d.Sketched() && d.Eligible() && (best == nil || d.Annual < best.Annual) {
			best = d
		}
	}
	if best == nil {
		return
	}
	factor := best.Annual.Dollars() / best.Sketch.BestRow().Bill.Annual.Dollars()
	for _, d := range s.Deployments {
		if d.Sketched() {
			d.Annual = max(finance.FromDollars(factor*d.Annual.Dollars()), min(d.Annual, d.OneReplica))
		}
	}
}

// compareDeployments puts the eligible first, by cost.
// At the same cost, what is surer wins, then what starts sooner, and then what is faster.
func compareDeployments(a, b *Deployment) int {
	x, y := a.Row(), b.Row()
	if !a.Eligible() || !b.Eligible() {
		return compareRows(x, y)
	}
	return cmp.Or(
		cmp.Compare(a.Annual, b.Annual),
		falseFirst(a.Split, b.Split), // which is more to run
		falseFirst(a.Sketched(), b.Sketched()),
		SurerFirst(a, b),
		cmp.Compare(x.ColdStart, y.ColdStart),
		cmp.Compare(y.Engine.Capacity.RequestRate, x.Engine.Capacity.RequestRate),
	)
}

// SurerFirst puts first what keeps the checkpoint's precision, and then what was measured.
func SurerFirst(a, b *Deployment) int {
	return cmp.Or(
		falseFirst(a.LowerWeights, b.LowerWeights),
		falseFirst(a.LowerCache, b.LowerCache),
		falseFirst(a.Measured == "", b.Measured == ""),
	)
}

// Metric is a latency that cost can be traded for.
type Metric struct {
	Name string
	Of   func(*Deployment) stats.Latency
}

// Metrics are those that have a frontier.
var Metrics = []Metric{
	{Name: "TTFT", Of: func(d *Deployment) stats.Latency { return d.TTFT }},
	{Name: "TPOT", Of: func(d *Deployment) stats.Latency { return d.TPOT }},
}

// Frontier returns the eligible deployments that no other matches in both cost and the metric's 95th percentile,
// cheapest first.
func (s *Search) Frontier(m Metric) (frontier []*Deployment) {
	all := slices.DeleteFunc(slices.Clone(s.Deployments), func(d *Deployment) bool {
		return !d.Eligible() || m.Of(d).Count == 0
	})
	slices.SortStableFunc(all, func(a, b *Deployment) int {
		return cmp.Or(cmp.Compare(a.Annual, b.Annual), cmp.Compare(m.Of(a).P95, m.Of(b).P95))
	})
	for _, d := range all {
		if len(frontier) == 0 || m.Of(d).P95 < m.Of(frontier[len(frontier)-1]).P95 {
			frontier = append(frontier, d)
		}
	}
	return frontier
}
