package manifest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// DefaultNamespace is that of an export which is given none.
const DefaultNamespace = "default"

// scope is the workload that a query counts. Its names need no quoting, and its namespace may be unknown.
type scope struct {
	namespace, name, kind string
	service               string // that its router is named for, which the two pools of a split engine share
}

func (w *writer) scope() scope {
	s := scope{namespace: cmp.Or(w.Namespace, DefaultNamespace), name: w.Name, kind: "Deployment"}
	s.service = strings.TrimSuffix(w.Name, "-"+w.Role.String())
	if m := w.Replaces; m != nil {
		s.kind = m.scaled.at("kind").or(s.kind).text()
		s.namespace = w.Namespace // a file with none may be applied to any
		if CheckName(m.Namespace) == nil {
			s.namespace = m.Namespace
		}
	}
	return s
}

// arguments names the workload for kubectl.
func (s scope) arguments() string {
	text := strings.ToLower(s.kind) + " " + s.name
	if s.namespace != "" {
		text += " --namespace " + s.namespace
	}
	return text
}

// selector picks the workload's own series of a metric.
func (s scope) selector(metric string) string {
	var own string
	switch metric {
	case gatewayQueue:
		own = fmt.Sprintf(`inference_pool="%s"`, s.service)
	case gatewayRequests, gatewayInFlight:
		own = fmt.Sprintf(`job=~"%s(-epp)?"`, literal(s.service)) // the extension's chart names its Service so
	case routerPrompts:
		own = fmt.Sprintf(`endpoint_name=~"%s(-rank-[0-9]+)?"`, s.pods())
	default:
		own = fmt.Sprintf(`pod=~"%s"`, s.pods())
	}
	if s.namespace != "" {
		own = fmt.Sprintf(`namespace="%s",%s`, s.namespace, own)
	}
	return metric + "{" + own + "}"
}

// pods matches the names of the workload's pods, and not those of one whose name only starts alike.
func (s scope) pods() string {
	if s.kind == "StatefulSet" || s.kind == "LeaderWorkerSet" {
		return literal(s.name) + "-[0-9]+"
	}
	// A Deployment adds a hash and a dash, cuts that to 58 characters, and adds 5 at random. It uses no vowels.
	const generated, longestHash, kept = "[^aeiou-]", 10, 58
	prefix := s.name + "-"
	if len(prefix)+longestHash < kept {
		return literal(prefix) + generated + "+-" + generated + "{5}"
	}
	return literal(prefix[:min(len(prefix), kept)]) + generated + "*-?" + generated + "{5}"
}

// literal escapes a name without a backslash, which PromQL and YAML would each escape again.
func literal(name string) string { return strings.ReplaceAll(name, ".", "[.]") }

func (w *writer) commentOnLabels(m autoscale.Metric) {
	w.comment("A query reads zero if its labels match nothing, so try it in your Prometheus.")
	if w.scope().namespace == "" {
		w.comment("The manifest names no namespace, so a new query counts pods of that name in all.%s",
			diag.Advice(" Give --namespace."))
	}
	if m.Signal == autoscale.Busy {
		w.comment("Scrape DCGM with honorLabels, or else its namespace and pod are the exporter's own.")
	}
}
