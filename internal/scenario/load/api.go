package load

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
)

// readAPIs reads the API that every workload is compared with, and those of single workloads.
func (r *reader) readAPIs(root *tomlfile.Table) {
	api := root.Table("api")
	own := api.Table("workload")
	if root.Has("api") && (!api.Has("workload") || len(api.Keys()) > 1) {
		r.API = readAPIPrice(api)
	}
	r.WorkloadAPIs = map[string]*scenario.APIPrice{}
	for _, name := range own.Keys() {
		r.WorkloadAPIs[name] = readAPIPrice(own.Table(name))
		r.opens = append(r.opens, func() error {
			if known := scenario.Names(r.Workloads); !slices.Contains(known, name) {
				own.FailWith(diag.UnknownName, name, "no workload is named %q; %s", name, diag.Suggest(name, known))
			}
			return nil
		})
	}
}

func readAPIPrice(t *tomlfile.Table) *scenario.APIPrice {
	t.Require("input_price", "0.60")
	t.Require("output_price", "2.40")
	if t.Has("cached_share") {
		t.Require("cached_input_price", "0.06")
	}
	amount := tomlfile.Between(0, 1e8)
	p := &scenario.APIPrice{
		TokenPrice: fleet.TokenPrice{
			Input: t.Float("input_price", 0, amount), Output: t.Float("output_price", 1, amount),
		},
		CachedShare: t.Float("cached_share", -1, tomlfile.Share),
	}
	p.CachedInput = t.Float("cached_input_price", p.Input, amount)
	if p.TokenPrice == (fleet.TokenPrice{}) {
		t.Fail("output_price", "both prices are zero; give them for a million tokens")
	}
	if p.CachedInput > p.Input && t.Has("input_price") {
		t.Fail("cached_input_price", "is above input_price; give the price of reading a million tokens from the cache")
	}
	return p
}
