package load

import (
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

const (
	maxMonths = 120
	maxGrowth = 1000 // times, over the horizon
)

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

func readOutlook(root *tomlfile.Table) (o scenario.Outlook) {
	currency := strings.ToUpper(root.String("currency", string(finance.USD)))
	if !currencyCode.MatchString(currency) {
		root.Fail("currency", `is not a code of three letters; write one such as "EUR"`)
	}
	o.Currency = finance.Currency(currency)
	o.Margin = root.Float("margin", 0, tomlfile.Between(0, 4))
	o.Stress = readStress(root.Table("stress"))
	o.Stress.Asked = root.Has("stress")
	return o
}

// MaxConfidence is the most that some hundreds of futures can show.
const MaxConfidence = 0.99

// DefaultConfidence is that of a scenario of some version which gives none.
func DefaultConfidence(version int) float64 {
	if version == 1 {
		return 0
	}
	return 0.9
}

func (r *reader) readConfidence(root *tomlfile.Table) {
	usual := DefaultConfidence(formatVersion)
	why := "The SLO must hold in this share of futures, since settings tuned on one trace often miss on the next."
	change := "hold the SLO in " + units.Percent(usual) + " of futures"
	if !root.Has("confidence") {
		r.assumeSinceV2("confidence", units.Plain(usual), why, change)
	}
	r.Confidence = root.Float("confidence", DefaultConfidence(r.Version), tomlfile.Between(0, MaxConfidence))
}

var aGrowth = tomlfile.Between(-0.5, 1)

func readForecast(t *tomlfile.Table) (months int, g finance.Growth) {
	const key, rangeKey = "monthly_growth", "monthly_growth_range"
	months = t.Int("months", 12, someMonths)
	g.Middle = t.Float(key, 0, aGrowth)
	checkGrowth(t, key, g.Middle, months)
	g.Low, g.High = g.Middle, g.Middle
	ends := t.Floats(rangeKey, 2, aGrowth)
	if !t.Has(rangeKey) {
		return months, g
	}
	if len(ends) != 2 || ends[0] > ends[1] {
		t.Fail(rangeKey, "is not a low and a high growth; write two, such as [0.02, 0.08]")
		return months, g
	}
	g.Low, g.High = ends[0], ends[1]
	checkGrowth(t, rangeKey, g.Low, months)
	checkGrowth(t, rangeKey, g.High, months)
	if !t.Has(key) {
		g.Middle = units.Round((g.Low+g.High)/2, 12)
	} else if g.Middle < g.Low || g.Middle > g.High {
		t.Fail(key, "is outside %s; change one so that it lies within", rangeKey)
	}
	return months, g
}

func checkGrowth(t *tomlfile.Table, key string, growth float64, months int) {
	if last := finance.TrafficIn(months, growth); max(last, 1/last) > maxGrowth {
		t.Fail(key, "multiplies the traffic by %s over %d months; it is a share, "+
			"so write 5%% a month as 0.05", units.Number(last), months)
	}
}

func readStress(t *tomlfile.Table) scenario.Stress {
	s := scenario.Stress{Seeds: t.Int("seeds", 3, tomlfile.Between(0, 100)), Growth: []float64{0.05, 0.1, 0.25, 0.5}}
	if t.Has("growth") {
		s.Growth = t.Floats("growth", 20, tomlfile.Positive(9))
		slices.Sort(s.Growth)
		s.Growth = slices.Compact(s.Growth)
	}
	return s
}
