package manifest

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// extraMark starts a comment that holds a strategy key for which the system has no field.
const extraMark = "# surgeplan:"

const byteOrderMark = "\ufeff"

func (r *reader) readComments() {
	for i, line := range strings.Split(strings.TrimPrefix(string(r.Text), byteOrderMark), "\n") {
		extra, marked := strings.CutPrefix(strings.TrimSpace(line), extraMark)
		if !marked {
			continue
		}
		values, err := tomlfile.Decode("", extra)
		if err != nil {
			r.fail(node{line: i + 1}, diag.BadSyntax,
				`this comment must hold one key of a strategy, such as %s lag = "30s"`, extraMark)
		}
		flatten("", values, func(key string, value any) {
			if key, isOwn := r.ownKey(key); isOwn {
				at := diag.At(r.Path, i+1)
				r.comments = append(r.comments, tomlfile.Default{Key: key, Value: value, Position: at})
			}
		})
	}
}

// setComments gives the keys that the manifest itself does not. A field always wins, since that is what runs.
func (r *reader) setComments() {
	for _, c := range r.comments {
		if r.Value(c.Key) == nil && !slices.Contains(MetricKeys, c.Key) {
			r.Keys = append(r.Keys, c)
		}
	}
}

// commented returns the comments' keys for one of the metrics, with their line.
func (r *reader) commented(metric int) (keys map[string]any, at node) {
	keys = map[string]any{}
	for _, c := range r.comments {
		list, _ := c.Value.([]any)
		switch {
		case c.Key == "metrics" && metric < len(list):
			entry, _ := list[metric].(map[string]any)
			flatten("", entry, func(key string, value any) { keys[key] = value })
			at.line = c.Position.Line
		case c.Key == "scrape_interval":
			keys[c.Key] = c.Value
		case metric == 0 && slices.Contains(MetricKeys, c.Key):
			keys[c.Key], at.line = c.Value, c.Position.Line
		}
	}
	return keys, at
}

// takeFromComments adds what a metric's name or query cannot say, as long as it is the one that they were written for.
func (r *reader) takeFromComments(i int) {
	m := r.metrics[i]
	noted, at := r.commented(i)
	window, hasWindow := normalised(noted["average_over"]).(float64)
	scrape, _ := normalised(noted["scrape_interval"]).(float64)
	otherMetric := noted["metric"] != nil && noted["metric"] != m.keys["metric"]
	if otherMetric || hasWindow && !m.query.hasRangeFor(window, scrape) {
		r.warn(at, diag.ManifestReadAs, "A surgeplan comment is for another metric or range, and is ignored.")
		return
	}
	if hasWindow {
		m.keys["average_over"] = noted["average_over"]
	}
	if noted["type"] == "utilization" && m.keys["type"] == "pods" {
		m.keys["type"] = noted["type"]
	}
}

// hasRangeFor reports whether an export would give the query its range. A mere name may stand for any.
func (q *query) hasRangeFor(window, scrape float64) bool {
	if q.tree == nil {
		return true
	}
	signal, _ := q.signal()
	m := autoscale.Metric{Source: autoscale.Source{Signal: signal}, Window: window, Percentile: q.percentile}
	exported := parseQuery(node{}.or(queryWriter{Metric: m, names: engineMetrics["vllm"], scrape: scrape}.text()))
	return exported.instantRate == q.instantRate && (q.instantRate || exported.window == q.window)
}
