package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// measureAlike reports whether two metrics differ at most in their thresholds.
func measureAlike(a, b autoscale.Metric) bool {
	for _, m := range []*autoscale.Metric{&a, &b} {
		m.Source = m.Measured()
		m.NoGateway = !m.SeesGateway()
		m.Target, m.Activation = 0, 0
	}
	return a == b
}

func (p *patcher) patchMetrics() {
	rewritten := false
	for i, want := range p.Metrics {
		if have := p.have.Traits().Metrics; i >= len(have) || !measureAlike(have[i], want) {
			p.rewriteMetric(i, want)
			rewritten = true
		}
		if p.err != nil {
			return
		}
		p.patchThresholds(i, want)
	}
	for _, extra := range slices.Backward(p.now.metrics[min(len(p.Metrics), len(p.now.metrics)):]) {
		p.set(extra.entry.path, absent{})
	}
	if rewritten {
		p.comment("Its metrics are not those of the manifest that was read; check that your cluster serves them.")
		p.replaceComments()
	}
	p.reread()
}

func (p *patcher) rewriteMetric(i int, want autoscale.Metric) {
	if p.now.rewrite != nil {
		p.now.rewrite(p, i, want)
		p.reread()
	}
	if have := p.have.Traits().Metrics; i < len(have) && p.now.rewrite != nil {
		// A range or a name may not show these, which the comments then do.
		got := have[i]
		got.Window = want.Window
		if want.Type == autoscale.Utilization {
			got.Type = want.Type
		}
		if measureAlike(got, want) {
			return
		}
	}
	if p.err == nil {
		p.fail("%s cannot scale on %s in the way that the strategy says%s",
			p.original.Path, want.Signal, diag.Advice("; give another --name for a new autoscaler"))
	}
}

func (p *patcher) patchThresholds(i int, want autoscale.Metric) {
	differs := func(a, b float64) bool { return units.Round(a, 9) != units.Round(b, 9) }
	m, have := p.now.metrics[i], p.have.Traits().Metrics[i]
	if differs(have.Target, want.Target) {
		p.set(m.target.path, m.written(want.Target))
	}
	if differs(have.Activation, want.Activation) && m.activation.path != nil {
		p.set(m.activation.path, m.written(want.Activation))
	}
	p.reread()
	have = p.have.Traits().Metrics[i]
	if p.err == nil && (differs(have.Target, want.Target) || differs(have.Activation, want.Activation)) {
		p.fail("line %d of %s cannot hold a target of %s with an activation of %s; round the one, or remove the other",
			m.target.line, p.original.Path, units.Plain(want.Target), units.Plain(want.Activation))
	}
}

var (
	// labelledSelector matches a metric's name, and the labels that follow it.
	labelledSelector = regexp.MustCompile(`([\w:]+)\{((?:[^"}]|"[^"]*")*)\}`)
	namespaceLabel   = regexp.MustCompile(`\bnamespace\s*=~?\s*"[^"]*"`)
)

func isEngineMetric(name string) bool {
	const ofOthers = gatewayWaiting | gatewaySent | busyPercent | promptsInFlight
	elsewhere := endsIn(name, "inflight_requests") || partOf(name)&ofOthers != 0
	return !elsewhere && (partOf(name) != 0 || endsIn(name, inputCounters+" "+outputCounters))
}

// selection returns the labels by which the manifest's queries select its engine, if more than a namespace does,
// and the label of the namespace. Either may be empty.
func (m *Manifest) selection() (labels, namespace string) {
	if m.Namespace != "" {
		namespace = fmt.Sprintf("namespace=%q", m.Namespace)
	}
	for _, metric := range m.metrics {
		for _, found := range labelledSelector.FindAllStringSubmatch(metric.query.text, -1) {
			own := strings.Trim(found[2], ", ")
			namespace = cmp.Or(namespace, namespaceLabel.FindString(own))
			suitsAny := isEngineMetric(found[1]) && !strings.Contains(own, "finished_reason")
			if suitsAny && own != namespaceLabel.FindString(own) && !m.implied.exists() {
				labels = cmp.Or(labels, own)
			}
		}
	}
	return cmp.Or(labels, m.labels), namespace
}

// scoped gives a new query the labels by which the manifest already selects its engine, since those are known to work.
func (p *patcher) scoped(query string) string {
	labels, namespace := p.original.selection()
	return labelledSelector.ReplaceAllStringFunc(query, func(selector string) string {
		name, own, _ := strings.Cut(strings.TrimSuffix(selector, "}"), "{")
		if isEngineMetric(name) {
			own = cmp.Or(labels, own)
		}
		if namespace != "" && !strings.Contains(own, "namespace") {
			own = namespace + "," + own
		}
		return name + "{" + own + "}"
	})
}

var metricComment = regexp.MustCompile(
	`(?m)^[ \t]*` + extraMark + `\s*(` + strings.Join(MetricKeys, "|") + `)\s*=.*\n?`)

// replaceComments drops the comments on the old metrics, and notes what the new ones cannot show. JSON has none.
func (p *patcher) replaceComments() {
	body, marked := bytes.CutPrefix(p.text, []byte(byteOrderMark))
	if p.err != nil || bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return
	}
	if len(p.extras) > 0 && p.scrape > 0 && p.now.Value("scrape_interval") == nil {
		p.extras["scrape_interval"] = units.Exact(p.scrape)
	}
	newline := "\n"
	if bytes.Contains(body, []byte("\r\n")) {
		newline = "\r\n"
	}
	var head []byte
	if marked {
		head = []byte(byteOrderMark)
	}
	for _, key := range slices.Sorted(maps.Keys(p.extras)) {
		head = fmt.Appendf(head, "%s %s = %s%s", extraMark, key, tomlfile.Inline(p.extras[key]), newline)
	}
	p.text = slices.Concat(head, metricComment.ReplaceAll(body, nil))
}
