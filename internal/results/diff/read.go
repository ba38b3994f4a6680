package diff

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/results"
)

// maxBytes is far more than any results.json, and keeps a wrong file from filling the memory.
const maxBytes = 256 << 20

// stored is what is compared of a results.json.
type stored struct {
	Version    int
	Estimate   bool
	Currency   finance.Currency
	Confidence float64
	Workloads  []workload
	Results    []Row
	Budget     *struct {
		Annual  finance.Cents `json:"annual_cost"`
		Outlook *results.CostRange
	}

	path string
	text []byte
}

type workload struct {
	Name        string
	SLO         map[string]*float64
	Recommended *Row
}

func read(path string) (*stored, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "results.json")
	}
	text, err := textfile.ReadAll(path, maxBytes)
	if err != nil {
		return nil, err
	}
	const fix = "give a results.json, or what `surgeplan plan --json` printed"
	file := diag.At(path, 0)
	s := &stored{Currency: finance.USD, path: path, text: text}
	err = jsonfile.Decode(path, text, s, fix)
	switch {
	case s.Version > results.Version:
		return nil, file.Errorf(diag.BadFile, "has version %d, and this surgeplan reads up to %d; upgrade it",
			s.Version, results.Version)
	case err != nil:
		return nil, err
	case len(s.Results) == 0 || len(s.Workloads) == 0:
		return nil, file.Errorf(diag.BadFile, "holds no plan; %s", fix)
	}
	// A cost that is left out would pass for zero.
	type priced struct {
		Annual *finance.Cents `json:"annual_cost"`
	}
	var costs struct {
		Results []priced
		Budget  *priced
	}
	if err := jsonfile.Decode(path, text, &costs, fix); err != nil {
		return nil, err
	}
	if slices.Contains(costs.Results, priced{}) || costs.Budget != nil && costs.Budget.Annual == nil {
		return nil, file.Errorf(diag.BadFile, "a result or the budget has no annual_cost; %s", fix)
	}
	if s.lacksMedian() {
		return nil, file.Errorf(diag.BadFile, "an outlook has no p50 between its p10 and p90; %s", fix)
	}
	return s, nil
}

// lacksMedian spots an outlook whose costs were left out, and would pass for zero.
func (s *stored) lacksMedian() bool {
	lacks := func(r results.CostRange, onTrace finance.Cents) bool {
		return r.P50 < r.P10 || r.P50 > r.P90 || r.P50 == 0 && onTrace > 0
	}
	if s.Budget != nil && s.Budget.Outlook != nil && lacks(*s.Budget.Outlook, s.Budget.Annual) {
		return true
	}
	return slices.ContainsFunc(s.Results, func(r Row) bool {
		return r.Outlook != nil && lacks(r.Outlook.Annual, r.Annual)
	})
}

// find returns a workload's row with the same names as another, or nil.
func (s *stored) find(workload string, like *Row) *Row {
	for i, row := range s.Results {
		if like != nil && row.Workload == workload && row.Engine == like.Engine && row.Strategy == like.Strategy {
			return &s.Results[i]
		}
	}
	return nil
}

func (s *stored) workload(name string) workload {
	if i := slices.IndexFunc(s.Workloads, func(w workload) bool { return w.Name == name }); i >= 0 {
		return s.Workloads[i]
	}
	return workload{}
}

// limits returns the SLO's keys that are set.
func (w workload) limits() map[string]float64 {
	set := map[string]float64{}
	for key, limit := range w.SLO {
		if limit != nil {
			set[key] = *limit
		}
	}
	return set
}

// budget is nil unless every workload has a recommendation. A file without a budget has the sum of those.
func (s *stored) budget() *finance.Cents {
	var sum finance.Cents
	for _, w := range s.Workloads {
		best := s.find(w.Name, w.Recommended)
		if best == nil {
			return nil
		}
		sum += best.Annual
	}
	if s.Budget != nil {
		return &s.Budget.Annual
	}
	return &sum
}

// medianBudget is nil unless there is a budget, and it has an outlook.
func (s *stored) medianBudget() *finance.Cents {
	if s.budget() == nil || s.Budget == nil || s.Budget.Outlook == nil {
		return nil
	}
	return &s.Budget.Outlook.P50
}
