package phrase

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// notableExtra is how far apart two quick searches can end by chance.
const notableExtra = 0.03

// routedBy names a product that routes as each router does. docs/autoscaling.md has the sources.
var routedBy = map[string]string{
	"least-outstanding": "NGINX's least_conn",
	"round-robin":       "NGINX's default",
	"power-of-two":      "Envoy's least request",
	"session-affinity":  "NGINX's consistent hash",
	"cache-aware":       "SGLang's router",
	"random":            "a plain Kubernetes Service",
	"queue-and-kv":      "llm-d's router",
	"lora-affinity":     "llm-d's router with its LoRA scorer",
}

// Routing names the router that the recommendation assumes, and what it would cost behind a plain Service.
func Routing(w *results.Workload) []string {
	r := w.Routing
	if r == nil {
		return nil
	}
	text := fmt.Sprintf("It assumes %s routing, as by %s", r.Router, routedBy[r.Router])
	if r.OwnProxy {
		return []string{text + "; check that its autoscaler's own proxy routes so."}
	}
	s := r.Service
	if s == nil {
		return []string{text + "."}
	}
	text += "; behind a plain Kubernetes Service "
	switch {
	case !s.MeetsSLO:
		text += "it would miss the SLO, by an estimate"
	case s.Extra < notableExtra:
		text += "it would cost little or nothing more, by an estimate"
	default:
		text += fmt.Sprintf("it would cost an estimated %s more, or %s a year",
			units.Share(s.Extra), w.Currency.Amount(s.Annual))
	}
	if s.NeedsGateway {
		text += ", and its autoscaler would still need a gateway"
	}
	return []string{text + "."}
}

// RoutingFacts is Routing as a labelled line.
func RoutingFacts(w *results.Workload) (facts []Fact) {
	for _, text := range Routing(w) {
		facts = append(facts, Fact{Label: "Router", Text: text})
	}
	return facts
}
