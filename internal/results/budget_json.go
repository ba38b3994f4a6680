package results

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
)

type budgetJSON struct {
	Annual      finance.Cents `json:"annual_cost"`
	Outlook     *CostRange    `json:"outlook"`
	Separate    finance.Cents `json:"sum_of_workloads"`
	Pooling     finance.Cents `json:"saved_by_pooling"`
	SharedFixed finance.Cents `json:"saved_on_fixed_costs"`
	Missing     []string      `json:"workloads_left_out"`
	Commitments []poolJSON    `json:"commitments"`

	Headline   finance.Cents    `json:"headline"`
	Cash       *finance.Cents   `json:"cash"`
	Futures    int              `json:"futures"`
	Lines      []finance.Line   `json:"lines"`
	Bridge     []Step           `json:"bridge"`
	Chargeback []finance.Charge `json:"chargeback"`
	Months     []monthJSON      `json:"months"`
	Years      []monthsJSON     `json:"years"`
	Paid       []contractJSON   `json:"already_paid"`
	Purchases  []contractJSON   `json:"purchases"`
	Owed       finance.Cents    `json:"owed_beyond_horizon"`
	Risks      []finance.Risk   `json:"purchase_risks"`
	Quotas     []QuotaOutlook   `json:"quotas"`
	AllToAPI   *Move            `json:"all_to_api"`
}

type poolJSON struct {
	GPU string `json:"gpu"`
	commitmentJSON
}

type monthsJSON struct {
	finance.Period
	Outlook *CostRange `json:"outlook"`
}

type monthJSON struct {
	Month   int     `json:"month"`
	Traffic float64 `json:"traffic"`
	monthsJSON
}

type contractJSON struct {
	Kind       finance.ContractKind `json:"kind"`
	GPU        string               `json:"gpu"`
	GPUs       float64              `json:"gpus"`
	FirstMonth int                  `json:"first_month"`
	Months     Figure               `json:"months"`
	Price      float64              `json:"price"`
	Upfront    float64              `json:"upfront"`
	InBudget   finance.Cents        `json:"cost_in_budget"`
	Owed       finance.Cents        `json:"owed_beyond_horizon"`
}

func (f *Forecast) contracts(all finance.Contracts) (docs []contractJSON) {
	for _, c := range all {
		docs = append(docs, contractJSON{
			Kind: c.Kind, GPU: c.GPU, GPUs: c.GPUs, FirstMonth: c.FirstMonth, Price: c.Price, Upfront: c.Upfront,
			Months:   knownIf(float64(c.Months), c.Months != finance.Forever),
			InBudget: finance.Contracts{c}.FirstYear(), Owed: c.OwedAfter(f.Horizon()),
		})
	}
	return docs
}

func (p *Plan) budgetDocument() budgetJSON {
	b := p.Budget
	doc := budgetJSON{
		Annual: b.Annual, Outlook: b.Outlook, Separate: b.Separate, Pooling: b.Pooling, SharedFixed: b.SharedFixed,
		Missing: list(b.Missing), Commitments: []poolJSON{}, Headline: p.Headline(), Bridge: list(p.Bridge()),
	}
	for _, p := range b.Pools {
		pool := poolJSON{GPU: p.GPU, commitmentJSON: commitmentOf(p.Commitment, p.Price)}
		doc.Commitments = append(doc.Commitments, pool)
	}
	if p.Forecast != nil {
		p.Forecast.fill(&doc)
	}
	doc.Lines, doc.Chargeback, doc.Risks = list(doc.Lines), list(doc.Chargeback), list(doc.Risks)
	doc.Months, doc.Years, doc.Quotas = list(doc.Months), list(doc.Years), list(doc.Quotas)
	doc.Paid, doc.Purchases = list(doc.Paid), list(doc.Purchases)
	return doc
}

func (f *Forecast) fill(doc *budgetJSON) {
	doc.Cash, doc.Futures = &f.Budget().Cash, len(f.Budget().Outcomes)
	doc.Lines, doc.Chargeback = f.Lines(), f.Chargeback()
	doc.Paid, doc.Purchases = f.contracts(f.Paid), f.contracts(f.Purchases)
	doc.Owed, doc.Risks = f.Contracts().OwedAfter(f.Horizon()), f.Risks
	doc.Quotas, doc.AllToAPI = f.Quotas, f.AllToAPI
	for _, year := range f.Years {
		of := func(period finance.Period, r CostRange) monthsJSON {
			if !year.Varies() {
				return monthsJSON{Period: period}
			}
			return monthsJSON{Period: period, Outlook: &r}
		}
		doc.Years = append(doc.Years, of(year.Period, year.Range))
		for _, m := range year.Months {
			doc.Months = append(doc.Months,
				monthJSON{Month: m.Number, Traffic: m.Traffic, monthsJSON: of(m.Period, m.Range)})
		}
	}
}

// forecastJSON is the traces at the middle growth, for the months of the forecast.
type forecastJSON struct {
	Months      []traceMonthJSON  `json:"months"`
	Years       []finance.Period  `json:"years"`
	Levels      []levelJSON       `json:"simulated_levels"`
	Commitments []reservationJSON `json:"commitments"`
}

type traceMonthJSON struct {
	Traffic float64 `json:"traffic"`
	finance.Period
	MeetsSLO bool `json:"meets_slo"`
}

type levelJSON struct {
	Traffic  float64       `json:"traffic"`
	Annual   finance.Cents `json:"annual_cost"`
	MeetsSLO bool          `json:"meets_slo"`
}

type reservationJSON struct {
	GPU        string  `json:"gpu"`
	FirstMonth int     `json:"first_month"`
	Months     int     `json:"months"`
	GPUs       float64 `json:"gpus"`
}

func (f *Forecast) document() *forecastJSON {
	if f == nil {
		return nil
	}
	doc := &forecastJSON{Commitments: []reservationJSON{}}
	for _, year := range f.OnTraces(f.Span) {
		doc.Years = append(doc.Years, year.Period)
		for _, m := range year.Months {
			doc.Months = append(doc.Months,
				traceMonthJSON{Traffic: m.Traffic, Period: m.Period, MeetsSLO: f.MeetsSLO(m.Number)})
		}
	}
	for _, l := range f.Levels {
		doc.Levels = append(doc.Levels, levelJSON{Traffic: l.Traffic, Annual: l.Annual, MeetsSLO: l.MeetsSLO})
	}
	later := func(c finance.Contract) bool { return c.FirstMonth > f.Span }
	for _, market := range f.Markets {
		for _, c := range slices.DeleteFunc(f.Purchases.On(market.GPU), later) {
			doc.Commitments = append(doc.Commitments,
				reservationJSON{GPU: c.GPU, FirstMonth: c.FirstMonth, Months: c.Months, GPUs: c.GPUs})
		}
	}
	return doc
}

// todayJSON is the baseline with only the commitments that the team has.
type todayJSON struct {
	Annual  finance.Cents  `json:"annual_cost"`
	Outlook *CostRange     `json:"outlook"`
	Saving  *finance.Cents `json:"saving"` // of the recommendation; between medians if both have one
}

func (w *Workload) todayDocument() todayJSON {
	doc := todayJSON{Annual: w.BaselineToday().Trace, Outlook: w.BaselineToday().Futures}
	if w.Recommended() != nil {
		doc.Saving = new(w.AgainstToday().Saving().Exact)
	}
	return doc
}
