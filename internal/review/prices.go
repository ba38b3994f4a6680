package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

// tariff is all that turns usage into dollars. Its amounts are for one second.
type tariff struct {
	gpus            map[string]gpuTariff
	fixed, rollouts float64
}

// gpuTariff is that of one type of GPU.
type gpuTariff struct {
	finance.Price
	paid             float64 // GPUs that cost the same whether or not they are used
	committed, owned float64 // what they cost
	ownedGPUs        float64
}

// rented is what a provider charges for some usage, and for further mean GPUs, which may be fewer than none.
func (t gpuTariff) rented(u *gpuUsage, further float64) float64 {
	if u == nil {
		return t.committed
	}
	return t.committed + (max(0, u.above(t.paid)+further)*t.OnDemand+u.spot*t.Spot)/units.Hour
}

// rented is the part of the cost that a provider's bill holds.
func (t tariff) rented(u *usage) float64 {
	dollars := u.standby
	for _, gpu := range sortedKeys(t.gpus) {
		dollars += t.gpus[gpu].rented(u.gpus[gpu], 0)
	}
	return dollars
}

// notRented is the rest, but for rollouts.
func (t tariff) notRented(u *usage) float64 {
	dollars := t.fixed + u.overflow
	for _, gpu := range sortedKeys(t.gpus) {
		dollars += t.gpus[gpu].owned
	}
	return dollars
}

func (t tariff) cost(u *usage) float64 { return t.rented(u) + t.notRented(u) + t.rollouts }

// tariffs returns the plan's, and that of the scenario as it is now. Both have the plan's commitments.
// A built-in price says nothing of what was paid, so there the plan's stands.
func (r *reviewer) tariffs() (planned, current tariff) {
	was, is := map[string]finance.Price{}, map[string]finance.Price{}
	counted := map[string]bool{} // the engines
	for _, w := range r.workloads {
		maps.Copy(was, w.row.prices())
		planned.rollouts += w.row.Parts["rollouts"].Dollars() / units.Year
		if !counted[w.engine.Name] {
			planned.fixed += w.row.Parts["fixed"].Dollars() / units.Year
			current.fixed += w.engine.Fixed().Dollars() / units.Year
		}
		counted[w.engine.Name] = true
	}
	for _, w := range r.workloads {
		for gpu, e := range poolsOf(w.engine) {
			now := was[gpu]
			now.Reserved, now.Spot = cmp.Or(now.Reserved, e.Price.Reserved), cmp.Or(now.Spot, e.Price.Spot)
			was[gpu] = now // a split row stores only the on-demand price of each pool
			if !e.BuiltInPrice {
				now.OnDemand, now.Spot = e.Price.OnDemand, cmp.Or(e.Price.Spot, now.Spot)
			}
			now.Reserved = cmp.Or(e.Price.Reserved, now.Reserved)
			is[gpu] = now
		}
	}
	current.rollouts = planned.rollouts
	planned.gpus, current.gpus = r.withContracts(was, was), r.withContracts(is, was)
	return planned, current
}

// withContracts adds the month's contracts to some prices. One that was planned at the reserved price follows that.
func (r *reviewer) withContracts(prices, planned map[string]finance.Price) map[string]gpuTariff {
	tariffs := map[string]gpuTariff{}
	for gpu, price := range prices {
		tariffs[gpu] = gpuTariff{Price: price}
	}
	for _, c := range r.month.contracts {
		t := tariffs[c.GPU]
		price := t.Reserved
		if c.Price != nil && (c.Kind != "planned" || *c.Price != planned[c.GPU].Reserved) {
			price = *c.Price
		}
		t.paid += c.GPUs
		if c.Kind == "owned" {
			t.owned += c.GPUs * price / units.Hour
			t.ownedGPUs += c.GPUs
		} else {
			t.committed += c.GPUs * price / units.Hour
		}
		tariffs[c.GPU] = t
	}
	return tariffs
}

// poolsOf returns an engine's pools by their type of GPU.
func poolsOf(e *scenario.Engine) map[string]*scenario.Engine {
	pools := map[string]*scenario.Engine{}
	for _, pool := range e.Pools() {
		pools[strings.ToLower(pool.Profile.GPU)] = pool
	}
	return pools
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
