package web

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// priceForm has the prices of one type of GPU.
type priceForm struct {
	GPU, Label string
	Fields     []field

	key     string // the GPU as the scenario spells it
	isKnown bool   // it has a price even if none is typed
}

func (f *form) addPrices(keys table) {
	prices, _ := keys["price"].(table)
	for _, o := range slices.Concat(f.allEngines(), f.Search.GPUs) {
		for _, gpu := range o.GPUs {
			if !slices.ContainsFunc(f.Prices, func(p priceForm) bool { return p.GPU == gpu }) {
				f.addPrice(gpu, prices)
			}
		}
	}
}

func (f *form) addPrice(gpu string, prices table) {
	p := priceForm{GPU: gpu, key: gpu}
	for key := range prices {
		if strings.ToLower(key) == gpu {
			p.key = key
		}
	}
	t, _ := prices[p.key].(table)
	unit := "a GPU-hour"
	onDemand := number("on_demand", "On demand", "", "needed").keeping()
	if gpus := t["per_node_of"]; gpus != nil {
		unit = fmt.Sprintf("an hour of a node of %v", gpus)
	} else if builtIn, ok := catalog.Price(gpu); ok && f.base.Currency == finance.USD {
		onDemand = number("on_demand", "On demand", "grey is a market median", fmt.Sprintf("%.2f", builtIn.OnDemand))
		p.isKnown = true
	}
	p.isKnown = p.isKnown || t["on_demand"] != nil
	fields := []field{onDemand, number("reserved", "Reserved", "paid for every hour", "none")}
	usesSpot := func(s *scenario.Strategy) bool { return s.Fleet.Cluster.Spot.Share > 0 }
	if slices.ContainsFunc(f.base.Strategies, usesSpot) {
		fields = append(fields, number("spot", "Spot", "", "").keeping())
	}
	p.Label = fmt.Sprintf("%s, in %s for %s", strings.ToUpper(gpu), f.base.Currency, unit)
	p.Fields = bind(fmt.Sprint("price", len(f.Prices)), t, fields...)
	f.Prices = append(f.Prices, p)
}

// applyPrices writes those of the GPUs that some options need.
func (d *draft) applyPrices(all []priceForm, selected []option) {
	for _, p := range all {
		if !slices.ContainsFunc(selected, func(o option) bool { return slices.Contains(o.GPUs, p.GPU) }) {
			continue
		}
		t, found := lookUp(d.keys, "price", p.key).(table)
		if !found {
			t = table{}
		}
		name := strings.ToUpper(p.GPU)
		d.apply(t, "price."+p.key+".", name+":", p.Fields)
		if len(t) > 0 {
			setKey(d.keys, t, "price", p.key)
		}
		if !p.isKnown && !d.isEdited(p.Fields[0]) {
			d.fail(p.Fields[0].Name, "Type what the %s costs, since it has no built-in price.", name)
		}
	}
}

// addBudget offers the growth of the traffic, and each quota that the scenario has.
func (f *form) addBudget(keys table) {
	growth := share("forecast.monthly_growth", "Growth a month", "of the traffic", "0%", 1).keeping()
	growth.parse = signed(growth.parse)
	var fields []field
	if lookUp(keys, "forecast", "monthly_growth_range") == nil { // which one figure would contradict
		fields = append(fields, growth)
	}
	quotas, _ := keys["cluster"].(table)
	for _, gpu := range slices.Sorted(maps.Keys(quotas)) {
		if !strings.Contains(gpu, ".") { // which would read as a path
			quota := number("cluster."+gpu+".gpus", strings.ToUpper(gpu)+" quota", "GPUs for all workloads", "")
			fields = append(fields, quota.keeping())
		}
	}
	f.Budget = bind("scenario", keys, fields...)
}
