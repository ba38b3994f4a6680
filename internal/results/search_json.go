package results

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

type searchJSON struct {
	Version     int                   `json:"version"`
	Model       optional              `json:"model"`
	Precision   string                `json:"checkpoint_precision"`
	Currency    optional              `json:"currency"`
	Winner      optional              `json:"winner"`
	Deployments []deploymentJSON      `json:"deployments"`
	Rejected    []Rejection           `json:"rejected"`
	MeasureNext []measurementJSON     `json:"measure_next"`
	BusiestDay  bool                  `json:"latency_of_busiest_day"`
	Splitting   *splitVerdictJSON     `json:"splitting"`
	Warnings    []string              `json:"warnings"`
	Assumptions []scenario.Assumption `json:"assumptions"`
}

type deploymentJSON struct {
	Name string `json:"name"`
	Shape
	Layout
	MaxSequences   int           `json:"max_sequences"`
	MaxBatchTokens int           `json:"max_batch_tokens"`
	Measured       optional      `json:"measured_profile"`
	SpeedError     float64       `json:"speed_error"`
	ColdStart      float64       `json:"cold_start_seconds"`
	MeetsSLO       bool          `json:"meets_slo"`
	Confident      *bool         `json:"reaches_confidence"`
	Why            optional      `json:"why_missed"`
	AnnualCost     finance.Cents `json:"annual_cost"`
	Estimate       bool          `json:"estimate"`
	Strategy       string        `json:"strategy"`
	// A sketch has neither of these, since they would not add up to its corrected cost.
	Settings map[string]any `json:"settings"`
	Outlook  *Outlook       `json:"outlook"`

	TTFT        latencyJSON      `json:"ttft_ms"`
	TPOT        latencyJSON      `json:"tpot_ms"`
	Frontiers   []string         `json:"on_frontier_of"`
	Launch      optional         `json:"launch"`
	LaunchNotes []string         `json:"launch_notes"`
	Pools       []searchPoolJSON `json:"pools"`
}

type measurementJSON struct {
	Name string `json:"name"`
	Shape
	Low       finance.Cents  `json:"annual_cost_if_fast"`
	High      *finance.Cents `json:"annual_cost_if_slow"`
	AtStake   finance.Cents  `json:"annual_amount_at_stake"`
	Calibrate string         `json:"calibrate"`
}

// JSON returns the contents of search.json.
func (s *Search) JSON() ([]byte, error) {
	doc := searchJSON{
		Version: Version, Model: optional(s.Model), Precision: s.Precision, BusiestDay: s.BusiestDay,
		Deployments: []deploymentJSON{}, Rejected: list(s.Rejected), MeasureNext: []measurementJSON{},
		Warnings: list(s.Warnings.Messages()), Assumptions: list(s.Assumptions), Splitting: s.splitDocument(),
	}
	if winner := s.Winner(); winner != nil {
		doc.Winner = optional(winner.Name)
	}
	for _, d := range s.Deployments {
		doc.Currency = optional(d.Row().Workload.Currency)
		doc.Deployments = append(doc.Deployments, s.document(d))
	}
	for _, m := range s.MeasureNext() {
		var commands []string
		for _, c := range m.Calibrations() {
			commands = append(commands, c.String())
		}
		one := measurementJSON{
			Name: m.Name, Shape: m.Shape, Low: m.Low, AtStake: m.AtStake, Calibrate: strings.Join(commands, " && "),
		}
		if !m.MayMiss {
			one.High = &m.High
		}
		doc.MeasureNext = append(doc.MeasureNext, one)
	}
	return Marshal(doc)
}

func (s *Search) document(d *Deployment) deploymentJSON {
	r, limits := d.Row(), d.Profile().Limits
	doc := deploymentJSON{
		Name: d.Name, Shape: d.Shape, Layout: d.Layout,
		MaxSequences: limits.MaxSequences, MaxBatchTokens: limits.MaxBatchTokens,
		Measured: optional(d.Measured), SpeedError: d.SpeedError(), ColdStart: r.ColdStart,
		MeetsSLO: r.MeetsSLO, Confident: r.reaches(), Why: optional(r.Why),
		AnnualCost: d.Annual, Estimate: d.Sketched() || r.Estimated, Strategy: r.Strategy.Name,
		TTFT: latencyOf(d.TTFT), TPOT: latencyOf(d.TPOT), Frontiers: []string{},
		Launch: optional(d.Launch.String()), LaunchNotes: list(d.LaunchNotes), Pools: d.poolDocuments(),
	}
	if !d.Sketched() {
		doc.Settings, doc.Outlook = r.Settings.Keys(), r.Outlook
	}
	for _, m := range Metrics {
		if slices.Contains(s.Frontier(m), d) {
			doc.Frontiers = append(doc.Frontiers, strings.ToLower(m.Name))
		}
	}
	return doc
}
