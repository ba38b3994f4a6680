package load

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

const defaultTermMonths = 12

// listPrice is a GPU's price, and how many GPUs the scenario gave it for.
type listPrice struct {
	finance.Price
	nodeGPUs int
}

func readPrices(t *tomlfile.Table) map[string]listPrice {
	prices := map[string]listPrice{}
	for _, key := range t.Keys() {
		gpu := strings.ToLower(key)
		own := t.Table(key)
		if _, twice := prices[gpu]; twice {
			t.Fail(key, "this GPU is priced twice; keep one")
		}
		prices[gpu] = readPrice(own)
	}
	return prices
}

func readPrice(t *tomlfile.Table) listPrice {
	if t.Has("per_node_of") {
		t.Require("on_demand", "88.49")
	}
	if t.Has("upfront") || t.Has("term_months") {
		t.Require("reserved", "1.75")
	}
	gpus := t.Int("per_node_of", 1, tomlfile.Between(1, 1024))
	perGPU := func(key string) float64 { return t.Float(key, 0, tomlfile.Positive(1e8)) / float64(gpus) }
	return listPrice{nodeGPUs: gpus, Price: finance.Price{
		OnDemand:   perGPU("on_demand"),
		Reserved:   perGPU("reserved"),
		Spot:       perGPU("spot"),
		Upfront:    t.Float("upfront", 0, tomlfile.Share),
		TermMonths: t.Int("term_months", defaultTermMonths, tomlfile.Between(1, maxMonths)),
	}}
}

// setPrice gives an engine its GPU's price, from the scenario or else from the catalogue.
func (r *reader) setPrice(t *tomlfile.Table, e *scenario.Engine, prices map[string]listPrice) {
	gpu := strings.ToLower(e.Profile.GPU)
	given := prices[gpu]
	e.Price = given.Price
	if given.OnDemand == 0 {
		r.setBuiltInPrice(t, e, gpu)
	}
	if r.UsesSpot() && e.Price.Spot == 0 {
		failUnpriced(t, gpu, "spot price", "spot")
	}
	if e.Price.Reserved == 0 {
		r.assume("price."+tomlfile.Key(gpu)+".reserved", "none", "Nothing is committed, so no hour gets a discount.")
	}
	at := t.Position("profile")
	if e.Price.Reserved >= e.Price.OnDemand {
		r.Warnings.AddOnce(at.Warningf(diag.ReservedNotCheaper,
			"The %s costs no less reserved than on demand, so nothing is committed. Both prices are for one hour.",
			strings.ToUpper(gpu)))
	}
	billsGPUs := func(s *scenario.Strategy) bool { return s.Fleet.Cluster.Nodes.GPUs == 0 }
	if given.nodeGPUs > e.Profile.GPUs && slices.ContainsFunc(r.Strategies, billsGPUs) {
		r.Warnings.AddOnce(at.Warningf(diag.PartOfNodeBilled,
			"The %s is priced for nodes of %d, but only the GPUs that replicas hold are billed.%s",
			strings.ToUpper(gpu), given.nodeGPUs,
			diag.Advicef(" If you pay for whole nodes, set fleet.nodes.gpus = %d.", given.nodeGPUs)))
	}
}

func (r *reader) setBuiltInPrice(t *tomlfile.Table, e *scenario.Engine, gpu string) {
	builtIn, known := catalog.Price(gpu)
	if !known {
		failUnpriced(t, gpu, "price", "on_demand")
	} else if r.Currency != finance.USD {
		failUnpriced(t, gpu, "price in "+string(r.Currency)+", and the built-in ones are in USD", "on_demand")
	}
	e.BuiltInPrice = true
	e.Price.OnDemand = builtIn.OnDemand
	spot := ""
	key := "price." + tomlfile.Key(gpu)
	why := "For a GPU-hour, " + catalog.PriceSource + "."
	if r.UsesSpot() && e.Price.Spot == 0 {
		e.Price.Spot = builtIn.Spot
		spot = " and " + finance.USD.Rate(e.Price.Spot) + " on spot"
		r.assume(key+".spot", units.Plain(e.Price.Spot), why)
	}
	warning := t.Position("profile").Warningf(diag.BuiltInPrice,
		"The %s is priced at %s an hour on demand%s, %s.%s",
		strings.ToUpper(gpu), finance.USD.Rate(e.Price.OnDemand), spot, catalog.PriceSource,
		diag.Advice(" Set your own as price."+gpu+".on_demand."))
	r.assumeOrWarn(key+".on_demand", units.Plain(e.Price.OnDemand), why, warning)
}

func failUnpriced(engine *tomlfile.Table, gpu, what, key string) {
	engine.FailWith(diag.MissingPrice, "profile",
		"the GPU %q has no %s; add [price.%s] with %s = 2.50 below it, or pass --set price.%[1]s.%[4]s=2.50",
		gpu, what, tomlfile.Key(gpu), key)
}
