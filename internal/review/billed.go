package review

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/review/bill"
	"github.com/surgeplan/surgeplan/internal/units"
)

// applyBill takes the actual cost from the bill. Where that gives a GPU's hours, it gives the price too: what they
// cost, less what so many would under the plan's prices and commitments. used is the best known without it.
func (r *reviewer) applyBill(used *usage, planned, current tariff) error {
	statement, err := r.readBill(planned)
	if err != nil {
		return err
	}
	var dollars float64
	for _, line := range statement.Lines {
		dollars += line.Dollars
	}
	r.Source = results.FromBill
	r.NotBilled = finance.FromDollars(current.notRented(used) * r.Span)
	r.Actual = finance.FromDollars(dollars) + r.NotBilled
	r.LeftOut = map[string]finance.Cents{}
	for why, dollars := range statement.LeftOut {
		if cents := finance.FromDollars(dollars); cents != 0 {
			r.LeftOut[why] = cents
		}
	}
	for i, g := range r.GPUs {
		t, own := planned.gpus[g.GPU], used.gpus[g.GPU]
		dollars, hours := r.timed(statement, g.GPU, t)
		if hours <= 0 {
			r.Warnings.Warnf(diag.BillRead, "The bill gives no hours for the %s, so it cannot tell another price from "+
				"other hours. Unless the scenario has the new price, either counts as unexplained.",
				strings.ToUpper(g.GPU))
			continue
		}
		r.GPUs[i].Billed = results.Figure(units.Round(hours, 10))
		further := hours*units.Hour/r.Span - (own.above(t.ownedGPUs) + own.spot)
		fromScenario := current.gpus[g.GPU].rented(own, 0) - t.rented(own, 0)
		r.Variance.Price += finance.FromDollars(dollars - t.rented(own, further)*r.Span)
		r.Variance.Price -= finance.FromDollars(fromScenario * r.Span)
	}
	return nil
}

func (r *reviewer) readBill(planned tariff) (bill.Statement, error) {
	o := r.request.Bill
	o.Currency, o.GPUs = r.Currency, sortedKeys(planned.gpus)
	b, err := bill.Read(r.request.Bills, o)
	if err != nil {
		return bill.Statement{}, err
	}
	var start time.Time
	if r.Start != nil {
		start = *r.Start
	}
	statement, err := b.In(start, r.Span)
	r.Warnings = append(r.Warnings, b.Warnings...)
	return statement, err
}

// timed adds up the lines of one type of GPU that give their hours, and the unused commitment that goes with them.
func (r *reviewer) timed(s bill.Statement, gpu string, t gpuTariff) (dollars, gpuHours float64) {
	var unsized bill.Line
	for _, line := range s.Lines {
		if line.GPU != gpu || !line.Timed && !line.Unused {
			continue
		}
		dollars += line.Dollars
		gpuHours += line.Hours * line.Size
		if line.Timed && line.Size == 0 {
			unsized.Dollars += line.Dollars
			unsized.Hours += line.Hours
		}
	}
	if unsized.Hours > 0 {
		gpuHours += unsized.Hours * r.machineSize(gpu, unsized, t)
	}
	return dollars, gpuHours
}

// machineSize returns the GPUs of a machine whose hours a bill counts: those that the user gave, or else the likely
// size that brings its price nearest to the plan's.
func (r *reviewer) machineSize(gpu string, line bill.Line, t gpuTariff) float64 {
	if r.request.GPUsPerUnit > 0 {
		return r.request.GPUsPerUnit
	}
	const usualNode = 8
	sizes := []int{1, usualNode}
	for _, w := range r.workloads {
		if e := poolsOf(w.engine)[gpu]; e != nil {
			sizes = append(sizes, e.Profile.GPUs, max(1, w.asItCame.Settings.Fleet.Cluster.Nodes.GPUs))
		}
	}
	price := line.Dollars / line.Hours
	planned := t.OnDemand
	if t.committed > 0 {
		planned = t.committed * units.Hour / (t.paid - t.ownedGPUs)
	}
	off := func(size int) float64 { return math.Abs(math.Log(price / float64(size) / planned)) }
	size := slices.MinFunc(sizes, func(a, b int) int { return cmp.Compare(off(a), off(b)) })
	r.Warnings.Warnf(diag.BillRead, "The bill does not say how many GPUs each of its hours of %s is for. At %s an "+
		"hour, they are taken to be for %d, which moves money between price and unexplained. "+
		"Say with --gpus-per-unit.",
		strings.ToUpper(gpu), r.Currency.Rate(price), size)
	return float64(size)
}
