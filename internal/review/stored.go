package review

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/results/diff"
)

// stored is what a review needs of a results.json, of any version.
type stored struct {
	Seed      *uint64
	Estimate  bool
	Currency  finance.Currency
	Workloads []storedWorkload
	Results   []storedRow
	Cluster   *struct{ Workloads []storedTenant }
	Budget    *storedBudget
	Forecast  *struct {
		Months []struct {
			Traffic   float64
			Amortised finance.Cents
		}
		Commitments []contract
	}

	path string
}

type rowName struct{ Engine, Strategy string }

type storedWorkload struct {
	Name        string
	Requests    int64
	Span        float64 `json:"span_seconds"`
	Recommended *rowName
}

type storedRow struct {
	Workload string
	rowName
	Settings map[string]any
	GPUHours struct{ Billed float64 } `json:"gpu_hours"`
	Price    storedPrice
	Pools    []storedPrice
	Parts    map[string]finance.Cents `json:"annual_cost_parts"`

	retuned bool // for a quota, so that only its Settings are of what runs
}

type storedPrice struct {
	GPU            string
	OnDemand       float64 `json:"on_demand"`
	Reserved, Spot float64
}

type storedTenant struct {
	Name string
	rowName
	Settings map[string]any
	Retuned  bool
}

type storedBudget struct {
	Annual      finance.Cents `json:"annual_cost"`
	Outlook     *results.CostRange
	Commitments []contract
	Months      []struct{ Outlook *results.CostRange }
	Paid        []contract `json:"already_paid"`
	Purchases   []contract
}

// contract is some GPUs that are paid for whether or not they are used.
type contract struct {
	Kind       string
	GPU        string
	GPUs       float64
	FirstMonth int      `json:"first_month"`
	Months     *float64 // nil for no end
	Price      *float64 // nil for the GPU's reserved price
}

func (c contract) runsIn(month int) bool {
	return month >= c.FirstMonth && (c.Months == nil || float64(month-c.FirstMonth) < *c.Months)
}

func readStored(path string) (*stored, error) {
	s := &stored{Currency: finance.USD, path: path}
	if err := diff.ReadInto(path, s); err != nil {
		return nil, err
	}
	if s.Budget == nil {
		return nil, s.damaged("a budget")
	}
	for _, w := range s.Workloads {
		if w.Requests <= 0 || w.Span <= 0 {
			return nil, s.damaged("the requests and the span of " + w.Name)
		}
	}
	return s, nil
}

func (s *stored) damaged(what string) error {
	return diag.At(s.path, 0).Errorf(diag.BadFile,
		"lacks %s; give the results.json that `surgeplan plan` wrote, whole", what)
}

// running returns what a workload was to run: what its cluster chose, or else its recommendation.
func (s *stored) running(w storedWorkload) (storedRow, error) {
	tenant := storedTenant{rowName: *w.Recommended}
	if s.Cluster != nil {
		if i := slices.IndexFunc(s.Cluster.Workloads, func(t storedTenant) bool { return t.Name == w.Name }); i >= 0 {
			tenant = s.Cluster.Workloads[i]
		}
	}
	for _, r := range s.Results {
		if r.Workload == w.Name && r.rowName == tenant.rowName && r.Settings != nil && r.Price.OnDemand > 0 {
			if r.retuned = tenant.Retuned; r.retuned {
				r.Settings = tenant.Settings
			}
			return r, nil
		}
	}
	return storedRow{}, s.damaged("the settings and the price of what " + w.Name + " was to run")
}

// prices returns those of a row's GPUs, by lower-case type.
func (r storedRow) prices() map[string]finance.Price {
	prices := map[string]finance.Price{}
	for _, p := range append(slices.Clone(r.Pools), r.Price) {
		prices[strings.ToLower(p.GPU)] = finance.Price{OnDemand: p.OnDemand, Reserved: p.Reserved, Spot: p.Spot}
	}
	return prices
}

// plannedMonth is one month of a stored plan.
type plannedMonth struct {
	traffic   float64 // as a multiple of the traces'
	dollars   float64 // for the traces at that volume
	outlook   *results.CostRange
	outlookOf float64 // the months that it is for
	contracts []contract
}

func (s *stored) month(number int) (plannedMonth, error) {
	b := s.Budget
	m := plannedMonth{
		traffic: 1, dollars: b.Annual.Dollars() / finance.MonthsAYear,
		outlook: b.Outlook, outlookOf: finance.MonthsAYear,
	}
	contracts := b.Commitments
	if f := s.Forecast; f != nil && f.Months != nil {
		if number > len(f.Months) {
			return m, diag.At(s.path, 0).Errorf(diag.BadArgument,
				"ends with month %d, so it has no month %d; review against a newer plan", len(f.Months), number)
		}
		m.traffic, m.dollars = f.Months[number-1].Traffic, f.Months[number-1].Amortised.Dollars()
		contracts = f.Commitments
	}
	if number <= len(b.Months) {
		m.outlook, m.outlookOf = b.Months[number-1].Outlook, 1
		contracts = slices.Concat(b.Paid, b.Purchases)
	}
	if !(m.traffic > 0) {
		return m, s.damaged("the traffic of its months")
	}
	m.contracts = slices.DeleteFunc(slices.Clone(contracts), func(c contract) bool { return !c.runsIn(number) })
	return m, nil
}

// varies reports whether the months differ.
func (s *stored) varies() bool {
	if s.Forecast == nil || len(s.Forecast.Months) == 0 {
		return false
	}
	first, last := s.Forecast.Months[0], s.Forecast.Months[len(s.Forecast.Months)-1]
	return first.Traffic != last.Traffic || first.Amortised.Whole() != last.Amortised.Whole()
}
