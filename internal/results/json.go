package results

import (
	"encoding/json"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// Version is that of the JSON documents. Fields may be added within a version.
const Version = 1

// Marshal writes a document as every command prints it.
func Marshal(document any) ([]byte, error) {
	text, err := json.MarshalIndent(document, "", "  ")
	return append(text, '\n'), err
}

// optional is text that is null in JSON when it is empty.
type optional string

func (o optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(o))
}

// list is never nil, so that JSON shows an empty list and not null.
func list[T any](items []T) []T { return append([]T{}, items...) }

type planJSON struct {
	Version     int                   `json:"version"`
	Estimate    bool                  `json:"estimate"`
	Seed        uint64                `json:"seed"`
	Currency    finance.Currency      `json:"currency"`
	Margin      float64               `json:"margin"`
	Confidence  float64               `json:"confidence"`
	Warnings    []string              `json:"warnings"`
	Stakes      []warningJSON         `json:"warning_details"`
	Assumptions []scenario.Assumption `json:"assumptions"`
	Workloads   []workloadJSON        `json:"workloads"`
	Results     []RowDocument         `json:"results"`
	Breakevens  []BreakevenDocument   `json:"breakevens"`
	Matrix      []choiceJSON          `json:"matrix"`
	Cluster     *clusterJSON          `json:"cluster"`
	Budget      budgetJSON            `json:"budget"`
	Forecast    *forecastJSON         `json:"forecast"`
}

// JSON returns the contents of results.json.
func (p *Plan) JSON() ([]byte, error) {
	doc := planJSON{
		Version: Version, Estimate: p.Quick, Seed: p.Scenario.Seed, Currency: p.Scenario.Currency,
		Margin: p.Scenario.Margin, Warnings: p.Warnings.Messages(), Breakevens: []BreakevenDocument{},
		Confidence: p.Scenario.Confidence, Assumptions: list(p.Scenario.Assumptions),
		Budget: p.budgetDocument(), Forecast: p.Forecast.document(), Stakes: []warningJSON{},
		Cluster: p.Cluster.document(),
	}
	for _, w := range p.AllWarnings() {
		doc.Stakes = append(doc.Stakes, w.document())
	}
	for _, w := range p.Workloads {
		doc.Workloads = append(doc.Workloads, w.document())
		for _, r := range w.Rows {
			doc.Results = append(doc.Results, r.Document())
		}
		for _, b := range w.Breakevens {
			doc.Breakevens = append(doc.Breakevens, b.Document(w.Name))
		}
		for _, c := range w.Choices() {
			doc.Matrix = append(doc.Matrix, c.document())
		}
	}
	return Marshal(doc)
}

type warningJSON struct {
	Code    diag.Code      `json:"code"`
	Message string         `json:"message"`
	AtStake *finance.Cents `json:"annual_amount_at_stake"`
}

func (w Warning) document() warningJSON {
	doc := warningJSON{Code: w.Code, Message: w.Message}
	if w.Computed {
		doc.AtStake = &w.Annual
	}
	return doc
}

type workloadJSON struct {
	Name        string         `json:"name"`
	Requests    int64          `json:"requests"`
	SpanSeconds float64        `json:"span_seconds"`
	Spikes      spikesJSON     `json:"spikes"`
	SLO         sloJSON        `json:"slo"`
	Recommended *rowName       `json:"recommended"`
	Baseline    *rowName       `json:"baseline"`
	Today       todayJSON      `json:"baseline_today"`
	Stress      *stressJSON    `json:"stress"`
	API         *apiJSON       `json:"api"`
	Safety      *Safety        `json:"safety"`
	Holdout     *Holdout       `json:"holdout"`
	Bursts      *BurstEffect   `json:"bursts"`
	Apart       *Apart         `json:"apart"`
	Routing     *Routing       `json:"routing"`
	Splitting   *splittingJSON `json:"splitting"`

	ReadAs diag.Decisions `json:"read_as"`
}

type spikesJSON struct {
	Count       int    `json:"count"`
	MeanSeconds Figure `json:"mean_seconds"`
}

func spikesOf(s traces.Spikes) spikesJSON {
	return spikesJSON{Count: len(s), MeanSeconds: knownIf(s.MeanSeconds())}
}

type sloJSON struct {
	TTFTMS     Figure  `json:"ttft_ms"`
	TPOTMS     Figure  `json:"tpot_ms"`
	EndToEndMS Figure  `json:"e2e_ms"`
	Attainment float64 `json:"attainment"`
	WorstHour  Figure  `json:"worst_hour"`
}

func sloOf(slo stats.SLO) sloJSON {
	return sloJSON{
		TTFTMS: Figure(slo.TTFT * 1e3), TPOTMS: Figure(slo.TPOT * 1e3), EndToEndMS: positive(slo.EndToEnd * 1e3),
		Attainment: slo.Attainment, WorstHour: positive(slo.WorstHour),
	}
}

type stressJSON struct {
	*Stress
	Holds Figure `json:"holds_growth"`
}

type apiJSON struct {
	Annual          finance.Cents `json:"annual_cost"`
	Crossover       Figure        `json:"crossover_traffic"`
	CrossoverTokens Figure        `json:"crossover_tokens_per_month"`
	Points          []Volume      `json:"points"`
	CachedShare     float64       `json:"cached_share"`
	All             Move          `json:"all_requests"`
	Peaks           *PeakMove     `json:"peaks_only"`
}

func (w *Workload) document() workloadJSON {
	doc := workloadJSON{
		Name: w.Name, Requests: w.Requests(), SpanSeconds: w.Trace.Span, Spikes: spikesOf(w.Spikes),
		SLO: sloOf(w.SLO), Apart: w.Apart,
		Recommended: nameOf(w.Recommended()), Baseline: nameOf(w.Baseline),
		Safety: w.Safety, Holdout: w.Holdout, Bursts: w.Bursts, Routing: w.Routing, ReadAs: readAs(w.Trace),
		Splitting: w.Splitting().document(),
	}
	doc.Today = w.todayDocument()
	if s := w.Stress; s != nil {
		growth, _ := s.Holds()
		doc.Stress = &stressJSON{Stress: s, Holds: knownIf(growth, len(s.Heavier) > 0)}
	}
	if a := w.API; a != nil {
		doc.API = &apiJSON{
			Annual: a.Annual, Points: a.Points, CachedShare: a.CachedShare, All: a.All, Peaks: a.Peaks,
			Crossover: positive(a.Crossover), CrossoverTokens: positive(w.TokensAMonthAt(a.Crossover)),
		}
	}
	return doc
}

// BreakevenDocument is a breakeven as JSON and CSV publish it.
type BreakevenDocument struct {
	Workload     string        `json:"workload,omitempty"`
	Faster       string        `json:"faster"`
	Slower       string        `json:"slower"`
	Outcome      model.Outcome `json:"outcome"`
	Hours        Figure        `json:"hours"`
	SoonestHours Figure        `json:"soonest_hours"`
	LatestHours  Figure        `json:"latest_hours"`
}

// Document returns the breakeven as it is published.
func (b Breakeven) Document(workload string) BreakevenDocument {
	return BreakevenDocument{
		Workload: workload, Faster: b.Faster, Slower: b.Slower, Outcome: b.Outcome,
		Hours:        Figure(b.Seconds / units.Hour),
		SoonestHours: knownIf(b.Soonest/units.Hour, b.Crosses()),
		LatestHours:  knownIf(b.Latest/units.Hour, b.Crosses()),
	}
}

type choiceJSON struct {
	Workload string `json:"workload"`
	rowName
	GPU            string        `json:"gpu"`
	GPUs           int           `json:"gpus"`
	Precision      optional      `json:"precision"`
	MeetsSLO       bool          `json:"meets_slo"`
	Annual         finance.Cents `json:"annual_cost"`
	Outlook        *Outlook      `json:"outlook"`
	Elasticity     Figure        `json:"elasticity_ratio"`
	Against        *rowName      `json:"against"`
	BreakevenHours *Figure       `json:"breakeven_hours"`
	TooClose       bool          `json:"too_close_to_call"`
	SpeedError     float64       `json:"profile_error"`
	TTFTP99        Figure        `json:"ttft_p99_ms"`
	TPOTP99        Figure        `json:"tpot_p99_ms"`
	Jitter         Figure        `json:"jitter_ratio"`
	Why            string        `json:"why"`
}

func (c Choice) document() choiceJSON {
	p, row := c.Engine.Profile, c.Document()
	doc := choiceJSON{
		Workload: row.Workload, rowName: row.rowName, GPU: p.GPU, GPUs: p.GPUs, Precision: row.Profile.Precision,
		MeetsSLO: row.MeetsSLO, Annual: row.AnnualCost, Outlook: c.Outlook, Elasticity: row.ElasticityRatio,
		Against: nameOf(c.Rival), TooClose: c.TooClose, SpeedError: c.Engine.SpeedError(),
		TTFTP99: row.TTFT.P99, TPOTP99: row.TPOT.P99, Jitter: positive(p.Provenance.Jitter), Why: c.Reason,
	}
	if c.Breakeven != nil {
		doc.BreakevenHours = new(c.Breakeven.Document("").Hours)
	}
	return doc
}

type commitmentJSON struct {
	GPUs           int           `json:"gpus"`
	Purchase       finance.Cents `json:"purchase"`
	Used           finance.Cents `json:"used"`
	Unused         finance.Cents `json:"unused"`
	Coverage       Figure        `json:"coverage"`
	Utilization    Figure        `json:"utilization"`
	SavingsRate    Figure        `json:"effective_savings_rate"`
	ThresholdHours Figure        `json:"threshold_hours"`
	ReservedHours  float64       `json:"reserved_gpu_hours"`
	OnDemandHours  float64       `json:"on_demand_gpu_hours"`
}

func commitmentOf(c finance.Commitment, p finance.Price) commitmentJSON {
	return commitmentJSON{
		GPUs: c.GPUs, Purchase: c.Purchase, Used: c.Used, Unused: c.Unused,
		Coverage: Figure(c.Coverage()), Utilization: knownIf(c.Utilization(), c.GPUs > 0),
		SavingsRate: Figure(c.SavingsRate(p)), ThresholdHours: Figure(p.Threshold()),
		ReservedHours: c.ReservedHours, OnDemandHours: c.OnDemandHours,
	}
}
