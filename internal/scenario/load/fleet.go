package load

import (
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/units"
)

var (
	anyTime  = tomlfile.Between(0, units.Longest)
	someTime = tomlfile.Positive(units.Longest)
	anyCount = tomlfile.Between(0, 1e9)
)

// readFleet lays a table's keys over a copy of a fleet.
func (r *reader) readFleet(t *tomlfile.Table, f fleet.Fleet) *fleet.Fleet {
	readEnum(t, "router", &f.Router, simcore.RouterNames...)
	readGateway(t, &f)
	if flow := t.Table("flow_control"); t.Has("flow_control") {
		r.readFlowControl(flow, &f.Gateway.Flow)
	}
	readClients(t, &f)
	readScaleDown(t, &f.Cluster.ScaleDown)
	readNodes(t.Table("nodes"), &f.Cluster.Nodes)
	readStarts(t.Table("cold_start"), &f.Cluster.Starts)
	r.readSpot(t.Table("spot"), &f)
	readRollouts(t.Table("rollout"), &f)
	readFailures(t, &f.Cluster)
	if r.fleetTables == nil {
		r.fleetTables = map[*fleet.Fleet]map[string]any{}
	}
	r.fleetTables[&f] = t.Raw()
	return &f
}

// readEnum sets a value to the index of the word that is given, if one is.
func readEnum[T ~int](t *tomlfile.Table, key string, value *T, choices ...string) {
	if t.Has(key) {
		*value = T(t.Choice(key, choices...))
	}
}

func readGateway(t *tomlfile.Table, f *fleet.Fleet) {
	g := &f.Gateway
	g.ReplicaCap = t.Int("max_per_replica", g.ReplicaCap, anyCount)
	g.MaxQueue = t.Int("max_queue", g.MaxQueue, anyCount)
	g.Bounded = g.Bounded || t.Has("max_queue")

	cache := t.Table("cache_aware")
	g.Cache.Threshold = cache.Float("cache_threshold", g.Cache.Threshold, tomlfile.Share)
	g.Cache.BalanceCount = cache.Int("balance_abs_threshold", g.Cache.BalanceCount, anyCount)
	g.Cache.BalanceRatio = cache.Float("balance_rel_threshold", g.Cache.BalanceRatio, tomlfile.Between(1, 1e9))
	if t.Has("cache_aware") && f.Router != simcore.CacheAware {
		t.Fail("cache_aware", `has no effect with this router; add router = "cache-aware"`)
	}

	api := t.Table("overflow")
	if t.Has("overflow") && !g.Overflow {
		api.Require("input_price", "0.60")
		api.Require("output_price", "2.40")
		g.Overflow = true
	}
	price := tomlfile.Between(0, 1e6)
	f.API.Input = api.Float("input_price", f.API.Input, price)
	f.API.Output = api.Float("output_price", f.API.Output, price)
}

func readClients(t *tomlfile.Table, f *fleet.Fleet) {
	c := &f.Clients
	f.Timeout = t.Duration("timeout", f.Timeout, someTime)
	c.Retries = t.Int("retries", c.Retries, tomlfile.Between(0, simcore.MaxRetries))
	c.Backoff = t.Duration("backoff", c.Backoff, tomlfile.Between(0, units.Hour))
	c.MaxBackoff = t.Duration("max_backoff", c.MaxBackoff, tomlfile.Positive(units.Day))
	c.Jitter = t.Float("jitter", c.Jitter, tomlfile.Share)
	c.NoCancel = !t.Bool("cancel", !c.NoCancel)
}
