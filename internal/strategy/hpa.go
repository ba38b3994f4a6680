package strategy

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// HPA is Kubernetes' HorizontalPodAutoscaler.
const HPA = "hpa"

func init() {
	register(Kind{
		Name: HPA, Hint: "Kubernetes' autoscaler", Help: hpaHelp, order: 2,
		defaults: func() Policy { return new(newHPA()) },
	})
}

var hpaHelp = withCronHelp(map[string]string{
	"":     "Kubernetes' [HorizontalPodAutoscaler](autoscaling.md#kubernetes-hpa).",
	"cron": "[Floors by the time of day](autoscaling.md#kubernetes-hpa), which need KEDA. `[]` means none.",
})

// HPAPolicy is an HPA's own settings. The kinds that are built on an HPA embed it.
type HPAPolicy struct {
	reactive
	Behavior *autoscale.Behavior // nil without such a block; its scale-down window is Window
	Scrape   autoscale.Scrape
	Crons    []calendar.Cron // floors by the clock, which only KEDA can keep
	response responseSearch
}

func newHPA() HPAPolicy {
	return HPAPolicy{reactive: newReactive(), Behavior: new(autoscale.DefaultBehavior())}
}

func (p HPAPolicy) clone() Policy {
	p.reactive = p.cloned()
	return &p
}

func (p *HPAPolicy) fields(c *Common) []field {
	return append(p.timingFields(), count("min", &c.Min, 1))
}

func (p *HPAPolicy) timingFields() []field {
	return []field{
		duration("scrape_interval", &p.Scrape.Interval, 0, units.Hour),
		duration("lag", &p.Scrape.Lag, 0, units.Hour),
		p.windowField(),
	}
}

// queryFields is the keys of a metric that comes from a query.
func queryFields(m *autoscale.Metric) []field {
	gateway := field{
		key:   "gateway",
		read:  func(t *tomlfile.Table) { m.NoGateway = !t.Bool("gateway", true) },
		value: func() any { return !m.NoGateway },
	}
	return append(metricFields(m),
		gateway,
		choice("of", &m.Of, "sum", "mean", "max"),
		duration("average_over", &m.Window, 0, units.Hour),
		percentileField(m),
	)
}

func hpaMetricFields(m *autoscale.Metric) []field {
	return append(queryFields(m), choice("type", &m.Type, "average-value", "value", "pods", "utilization"))
}

func (p *HPAPolicy) read(t *tomlfile.Table, _ *Common) {
	p.readPlain(t)
	p.readCrons(t)
	if len(p.Crons) > 0 && !p.CanTakeCrons() {
		t.Fail("cron", `needs KEDA, which has no metric of type "pods" or "utilization"; use type = "average-value"`)
	}
}

// CanTakeCrons reports whether KEDA, which cron triggers need, has every type of metric that the HPA uses.
func (p *HPAPolicy) CanTakeCrons() bool { return !slices.ContainsFunc(p.Metrics, isOfPods) }

func isOfPods(m autoscale.Metric) bool {
	return m.Type == autoscale.Pods || m.Type == autoscale.Utilization
}

// readPlain reads what an HPA object can hold.
func (p *HPAPolicy) readPlain(t *tomlfile.Table) {
	p.readMetrics(t, hpaMetricFields)
	p.requireMetrics(t)
	p.readBehavior(t)
	p.checkScrape(t)
}

func (p *HPAPolicy) write(_ Common, keys map[string]any) {
	p.writePlain(keys)
	p.writeCrons(keys)
}

func (p *HPAPolicy) writePlain(keys map[string]any) {
	p.writeMetrics(keys, hpaMetricFields)
	p.writeBehavior(keys)
}

func (r *reactive) readMetrics(t *tomlfile.Table, fieldsOf func(*autoscale.Metric) []field) {
	tables := []*tomlfile.Table{t}
	if t.Has("metrics") {
		for _, f := range fieldsOf(new(autoscale.Metric)) {
			if t.Has(f.key) {
				t.Fail(f.key, "cannot stand beside a list of metrics; put it in one of them")
			}
		}
		tables = t.Tables("metrics")
	}
	averages := func(f field) bool { return f.key == "average_over" }
	isQuery := slices.ContainsFunc(fieldsOf(new(autoscale.Metric)), averages)
	r.Metrics = each(tables, func(own *tomlfile.Table) autoscale.Metric {
		m := autoscale.Metric{Target: Unset}
		readFields(own, fieldsOf(&m)...)
		if !isQuery {
			return m // to look for a query's keys would be to accept them
		}
		if m.Signal.IsLatency() {
			readLatency(own, &m)
		}
		switch {
		case m.Type == autoscale.Utilization && m.Signal != autoscale.Busy && m.Signal != autoscale.KV:
			own.Fail("type", `"utilization" is for a share, as "busy" and "kv" are; use "pods"`)
		case m.Signal.IsCounter() && m.Of == autoscale.Max:
			own.Fail("of", `"max" is not simulated for a rate; use "sum" or "mean"`)
		case !own.Has("average_over"):
			m.Window = UsualWindow(m.Signal)
		}
		return m
	})
}

func (r *reactive) requireMetrics(t *tomlfile.Table) {
	if len(r.Metrics) == 0 {
		t.Fail("metrics", `is empty; add one such as { metric = "queue", target = 4 }`)
	}
}

func (p *HPAPolicy) checkScrape(t *tomlfile.Table) {
	if p.Scrape.Lag > 0 && p.Scrape.Interval == 0 {
		p.Scrape.Interval = UsualScrapeInterval
	} else if p.Scrape.Interval > 0 && p.Scrape.Interval < 1 {
		t.Fail("scrape_interval", `is under a second; use "1s" or more, or "0s" to read metrics at once`)
	}
}

func (p *HPAPolicy) controller(c Common, env Env) autoscale.Strategy {
	if len(p.Crons) > 0 {
		return p.AsKEDA().controller(c, env)
	}
	return p.hpa(c)
}

func (p *HPAPolicy) traits(c Common) Traits {
	t := p.reactive.traits(c)
	t.Dated = len(p.Crons) > 0
	return t
}

func (p *HPAPolicy) summary(c Common) []string {
	parts := append(p.reactive.summary(c), p.scaleUpLimit()...)
	for _, floor := range p.floors() {
		parts = append(parts, floor+" (needs KEDA)")
	}
	return parts
}

func (p *HPAPolicy) hpa(c Common) autoscale.HPA {
	h := autoscale.HPA{Metrics: p.Metrics, Min: c.Min, Max: c.Max, Scrape: p.Scrape}
	if p.Behavior != nil {
		h.Behavior = new(*p.Behavior)
		h.Behavior.Down.Window = p.Window
	}
	return h
}

func (p *HPAPolicy) pitfalls(c Common, env Env) (all diag.List) {
	for _, m := range p.Metrics {
		replicaCap := capOn(m, c)
		switch {
		case lacks(env.Profile, m.Measured()):
			all.Warnf(diag.SignalNotExposed, "scales on %s, which %s does not report. Use one of these, %s: %s.",
				m.Signal, env.Profile.Engine, diag.Either("with gateway = true", "as the gateway counts it"),
				strings.Join(each(Exposed(env.Profile), autoscale.Signal.String), ", "))
		case m.Signal.IsLatency() && m.Type == autoscale.AverageValue:
			all.Warnf(diag.IneffectiveSetting, "divides a latency by the replicas, so the more it has, the slower "+
				"they may be. Use %s.", diag.Either(`type = "value"`, "a target of the type Value"))
		case m.Target == Unset:
		case p.unreachable(m, c, env.Profile):
			most := ceiling(m.Measured(), replicaCap, env.Profile)
			all.Warnf(diag.UnreachableTarget, "has a %s target of %s that can never be reached: a replica shows at "+
				"most %s, and the HPA ignores the first %s over a target. Lower it.",
				m.Signal, units.Plain(m.Target), units.Number(most), units.Percent(p.upRules().Tolerance))
		case m.Type == autoscale.AverageValue && m.Of != autoscale.Sum:
			all.Warnf(diag.IneffectiveSetting, "divides a per-replica %s by the replicas again, so it grows far too "+
				"little. Use %s.", m.Signal,
				diag.Either(`of = "sum" or type = "value"`, "the sum over the replicas, or a target of the type Value"))
		case m.Signal == autoscale.Queue && replicaCap > 0:
			all.Warnf(diag.UnreachableTarget, "watches the replicas' queues while requests wait at the gateway, so "+
				"its target may never be reached. Count the gateway's queue, which only %s can.",
				diag.Either(`of = "sum"`, "a sum over the fleet"))
		}
	}
	return all
}
