package load

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

// commitEvery is the months between purchases since version 2. A quarter is how often budgets are reviewed.
const commitEvery = 3

var (
	someGPUs   = tomlfile.Between(1, 1e6)
	someMonths = tomlfile.Between(1, maxMonths)
	aPrice     = tomlfile.Positive(1e8)
)

// readBuying reads the forecast, what is already paid for and what is on offer. A GPU with offers and no reserved price
// gets one of them as that, in prices.
func (r *reader) readBuying(root *tomlfile.Table, prices map[string]listPrice) {
	forecast := root.Table("forecast")
	r.Months, r.Growth = readForecast(forecast)
	r.Start = forecast.Time("start")
	if !r.Start.IsZero() && r.Start.Day() != 1 {
		forecast.Fail("start", "is not the first day of a month; write one such as %s", r.Start.Format("2006-01")+"-01")
	}
	for _, t := range root.Tables("owned") {
		r.Paid = append(r.Paid, r.readOwned(t))
	}
	for _, t := range root.Tables("commitment") {
		r.Paid = append(r.Paid, r.readCommitment(t))
	}
	for _, t := range root.Tables("offer") {
		r.Offers = append(r.Offers, r.readOffer(t))
	}
	for _, o := range slices.SortedStableFunc(slices.Values(r.Offers), fitsAYearFirst) {
		if p := prices[o.GPU]; p.Reserved == 0 {
			p.Reserved, p.TermMonths, p.Upfront = o.Price, o.Months, o.Upfront
			prices[o.GPU] = p
		}
	}
	r.readCommitEvery(forecast, prices)
}

// fitsAYearFirst puts first the cheapest offer of up to a year, and then the shortest of the rest.
func fitsAYearFirst(a, b finance.Offer) int {
	term := func(o finance.Offer) int { return max(o.Months, finance.MonthsAYear) }
	return cmp.Or(cmp.Compare(term(a), term(b)), cmp.Compare(a.Price, b.Price))
}

func (r *reader) readCommitEvery(forecast *tomlfile.Table, prices map[string]listPrice) {
	r.CommitEvery = forecast.Int("commit_every", 0, someMonths)
	onOffer := false
	for _, p := range prices {
		onOffer = onOffer || p.Reserved > 0
	}
	if r.CommitEvery > 0 || !onOffer || r.Growth == (finance.Growth{}) {
		return
	}
	why := "New commitments may be signed once a quarter, and whenever one ends."
	if r.assumeSinceV2("forecast.commit_every", strconv.Itoa(commitEvery), why, "commit in stages") {
		r.CommitEvery = commitEvery
	}
}

func (r *reader) readOwned(t *tomlfile.Table) finance.Contract {
	c := r.readHolding(t, finance.Owned, "")
	t.Require("annual_cost", "120000")
	c.Price = t.Float("annual_cost", 0, tomlfile.Between(0, 1e13)) / (c.GPUs * units.Year / units.Hour)
	return c
}

func (r *reader) readCommitment(t *tomlfile.Table) finance.Contract {
	c := r.readHolding(t, finance.Signed, "price")
	t.Require("price", "1.90")
	if !t.Has("ends") {
		t.Require("months_left", "7")
	}
	c.Price = t.Float("price", 0, tomlfile.Between(0, 1e8))
	c.Upfront = t.Float("upfront", 0, tomlfile.Share)
	return c
}

// readHolding reads the keys that signed commitments and owned hardware share.
func (r *reader) readHolding(t *tomlfile.Table, kind finance.ContractKind, priceKey string) finance.Contract {
	t.Require("gpu", `"h100"`)
	t.Require("gpus", "16")
	c := finance.Contract{
		Kind: kind, GPU: strings.ToLower(t.String("gpu", "")), GPUs: float64(t.Int("gpus", 1, someGPUs)),
		FirstMonth: 1, Months: t.Int("months_left", finance.Forever, someMonths),
	}
	if ends := t.Time("ends"); !ends.IsZero() {
		c.Months = r.monthsUntil(t, ends)
	}
	r.checkGPU(t, c.GPU, priceKey, "Its cost is in the budget, all of it unused.")
	return c
}

// monthsUntil rounds the time up to the end of a last day to whole months.
func (r *reader) monthsUntil(t *tomlfile.Table, lastDay time.Time) int {
	const meanMonth = 365.25 / finance.MonthsAYear * units.Day
	months := math.Round(lastDay.AddDate(0, 0, 1).Sub(r.Start).Seconds() / meanMonth)
	switch {
	case t.Has("months_left"):
		t.Fail("ends", "says the same as months_left; keep one")
	case r.Start.IsZero():
		t.Fail("ends", "needs the date of month 1; add [forecast] with start = 2027-01-01 below it, "+
			"or give months_left")
	case months < 1:
		t.Fail("ends", "leaves less than half a month after forecast.start; remove what has ended")
	}
	return int(months)
}

func (r *reader) readOffer(t *tomlfile.Table) finance.Offer {
	t.Require("gpu", `"h100"`)
	t.Require("price", "1.75")
	t.Require("term_months", "12")
	o := finance.Offer{
		GPU: strings.ToLower(t.String("gpu", "")), Price: t.Float("price", 0, aPrice),
		Months: t.Int("term_months", defaultTermMonths, someMonths), Upfront: t.Float("upfront", 0, tomlfile.Share),
	}
	r.checkGPU(t, o.GPU, "price", "The offer is left out.")
	return o
}

// checkGPU has a table's GPU type and any hourly price checked against the engines', once those are known.
func (r *reader) checkGPU(t *tomlfile.Table, gpu, priceKey, ifUnused string) {
	r.checks = append(r.checks, func() {
		prices := r.Prices()
		p, used := prices[gpu]
		if !used {
			r.Warnings.AddOnce(t.Position("gpu").Warningf(diag.GPUUnused, "No engine runs on the %s; %s %s",
				strings.ToUpper(gpu), sentence(diag.Suggest(gpu, slices.Sorted(maps.Keys(prices)))), ifUnused))
			return
		}
		if priceKey == "" {
			return
		}
		if price := t.Float(priceKey, 0, tomlfile.Between(0, 1e8)); price > p.OnDemand {
			r.Warnings.AddOnce(t.Position(priceKey).Warningf(diag.PriceAboveOnDemand,
				"The committed price of %s is above the %s an hour that one %s costs on demand. It must be for one "+
					"GPU and one hour, even where other prices are for a node.",
				r.Currency.Rate(price), r.Currency.Rate(p.OnDemand), strings.ToUpper(gpu)))
		}
	})
}

// sentence ends a text with a full stop, unless it is a question.
func sentence(text string) string {
	if strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
