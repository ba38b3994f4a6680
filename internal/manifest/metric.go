package manifest

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// metric is the keys of one, with its place.
type metric struct {
	keys  map[string]any
	query query
	at    node

	entry              node // in the list of metrics or triggers
	target, activation node
	unit               float64 // what is written for a target of 1
	isWhole            bool    // the target is written without a fraction
	isQuantity         bool    // or else it takes no suffix
}

// percent is what is written for a share of 1.
const percent = 100

// metric finds the signal of a query, or takes the next that the user named.
func (r *reader) metric(at node, q query, targetType string, target node) metric {
	return r.metricIn(1, at, q, targetType, target)
}

// percentMetric is for a target of the type Utilization.
func (r *reader) percentMetric(at node, q query, targetType string, target node) metric {
	m := r.metricIn(percent, at, q, targetType, target)
	m.isWhole = true
	return m
}

func (r *reader) metricIn(unit float64, at node, q query, targetType string, target node) metric {
	m := metric{query: q, at: at, entry: at, target: target, unit: unit}
	m.keys = map[string]any{"type": targetType, "of": q.of(), "gateway": q.countsGateway() || q.parts == 0}
	if signal, recognised := q.signal(); recognised {
		r.readSignal(&m, signal)
	} else {
		r.readNamedSignal(&m)
	}
	m.keys["target"] = units.Round(r.number(target)/m.unit, 14)
	if q.instantRate {
		m.keys["average_over"] = "0s"
	} else if q.window > 0 && !q.notAveraged {
		m.keys["average_over"] = units.Exact(q.window)
	}
	return m
}

func (r *reader) readSignal(m *metric, signal autoscale.Signal) {
	q := m.query
	m.keys["metric"] = signal.String()
	m.unit *= q.factor
	switch {
	case signal == autoscale.Busy:
		m.unit *= percent
		if q.of() == "sum" && m.keys["type"] != "pods" && !q.byPod {
			r.warn(m.at, diag.ManifestReadAs,
				"Its sum of GPU utilization is taken to count each replica once, however many GPUs it has.")
		}
	case signal.IsLatency():
		m.keys["percentile"] = q.percentile
		if q.byPod || m.keys["type"] == "pods" {
			r.warn(m.at, diag.ManifestReadAs, "Its percentile of each replica is read as that of the whole fleet.")
		}
	}
}

// readNamedSignal takes the next signal that the user named, for a query that is not recognised.
func (r *reader) readNamedSignal(m *metric) {
	q, name := m.query, r.hints.byQuery[m.query.text]
	switch {
	case name != "":
	case len(r.hints.Signals) > 0:
		name = r.hints.Signals[0]
		r.hints.Signals = r.hints.Signals[1:]
	case r.hints.Metric != "":
		name = r.hints.Metric
		r.hints.Metric = ""
	default:
		r.failOnFault(m.at, q) // which says more
		r.fail(m.at, diag.UnknownMetric, `the metric %.120q is not recognised; in the strategy, name the signal `+
			`that it stands for with signals = ["NAME"]%s, one for each such metric, from: %s. `+
			`Its target must be in that signal's unit`,
			q.text, diag.Flag("--signal"), strings.Join(strategy.SignalNames, ", "))
	}
	m.keys["metric"] = name
	r.Named = append(r.Named, name)
	if q.percentile > 0 && isLatency(name) {
		m.keys["percentile"] = q.percentile
	}
	// No replica shows a share above 1, so such a target is in percent.
	given, ofFleet := r.number(m.target), m.keys["type"] == "value" && q.of() == "sum"
	if (name == "kv" || name == "busy") && m.unit == 1 && (given > 1 && !ofFleet || q.factor == percent) {
		m.unit = percent
	}
	r.warn(m.at, diag.UnknownMetric, "A metric that is not recognised is read as the %s of %s, "+
		"with a target of %s; a rate is a second, a latency in seconds, and a share from 0 to 1.",
		q.of(), name, units.Plain(units.Round(given/m.unit, 14)))
	if q.factor != 1 && q.factor != m.unit {
		r.warn(m.at, diag.UnknownMetric, "The whole query is read as %s, with its factor of %s. "+
			"If the metric alone is that, move the factor into the target.",
			name, units.Plain(units.Round(q.factor, 6)))
	}
}

func isLatency(signal string) bool { return slices.Contains([]string{"ttft", "tpot", "e2e"}, signal) }

// setMetrics writes a lone metric's keys flat, so that the strategy's own can replace them.
func (r *reader) setMetrics(at node, metrics ...metric) {
	r.metrics, r.listsMetrics = metrics, true
	list := []map[string]any{}
	for i, m := range metrics {
		r.takeFromComments(i)
		list = append(list, m.keys)
		step := 0.001 // Kubernetes counts in thousandths
		if m.isWhole {
			step = 1
		}
		r.Limits.TargetSteps = append(r.Limits.TargetSteps, step/m.unit)
	}
	if len(metrics) != 1 {
		r.set("metrics", list, at)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(list[0])) {
		r.set(key, list[0][key], metrics[0].at)
	}
}

// written is a target or a threshold as its field takes it.
func (m metric) written(x float64) any {
	x = units.Round(x*m.unit, 12)
	milli := units.Round(1000*x, 12)
	switch {
	case x == math.Trunc(x):
		return int64(x)
	case m.isQuantity && milli == math.Trunc(milli) && !strings.Contains(m.target.text(), "."):
		return units.Plain(milli) + "m" // a custom resource rejects a bare fraction
	}
	return units.Plain(x)
}

// query returns the writer of a metric's query, having checked that the engine has its metrics.
func (w *writer) query(m autoscale.Metric) queryWriter {
	names, known := engineMetrics[predict.EngineName(w.Engine)]
	if !known {
		names = engineMetrics["vllm"]
		w.comment("The metric names are vLLM's; check that the engine has them.")
	}
	own, gateway := names.series(m.Measured())
	if slices.Contains(own, "") {
		w.fail("%s has no metric for %s; scale on another signal, or use knative or ray, "+
			"which measure for themselves", w.Engine, m.Signal)
	}
	w.wholeSeconds("average_over", m.Window)
	if gateway != "" {
		w.comment("%s is the Gateway API Inference Extension's; put your own gateway's metric in its place.", gateway)
	}
	if m.Signal == autoscale.PromptTokens {
		w.comment("%s is llm-d's router's. It needs the inflight-load-producer without addEstimatedOutputTokens, "+
			"and streamed replies.", routerPrompts)
	}
	q := queryWriter{Metric: m, names: names, scope: w.scope(), scrape: w.scrape}
	if q.rangeDiffers() {
		w.comment("A query's range is set for a scrape every %s, so that its samples span %s.",
			units.Exact(cmp.Or(w.scrape, usualScrape)), diag.Either("average_over", "the time that is averaged over"))
		w.keepInComment("average_over")
	} else if q.takesRate() && m.Window > 0 && m.Window < units.Minute {
		w.comment("A rate over %s reads zero unless Prometheus scrapes twice in that time.", units.Exact(m.Window))
	}
	w.commentOnLabels(m)
	return q
}

// keepInComment records a metric's key that the manifest does not show.
func (w *writer) keepInComment(key string) {
	if len(w.Metrics) > 1 {
		key = "metrics"
	}
	w.extras[key] = w.Keys()[key]
}

// quantity writes a target or a threshold in the unit of its metric.
func quantity(m autoscale.Metric, x float64) string {
	if m.Signal == autoscale.Busy {
		x *= percent
	}
	return units.Plain(units.Round(x, 14))
}
