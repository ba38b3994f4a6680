package phrase

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

// assumedWords names what was assumed, by the last part of its key.
var assumedWords = map[string]string{
	"ttft": "First token within", "tpot": "Each token within", "attainment": "Requests in time",
	"on_demand": "On-demand price", "reserved": "Reserved price", "spot": "Spot price",
	"level_spread": "Swing in traffic from week to week", "bursts_from": "Bursts", "skew": "Skew among adapters",
	"scrape_interval": "Time between readings of the metrics", "lag": "Age of the metrics",
	"provisioning": "Wait for a new node", "grace": "Time to finish requests when stopping",
	"router": "Routing", "timeout": "Clients' timeout", "gpus": "GPUs in a node",
	"idle_timeout": "Time that an empty node is kept", "overhead": "Slowdown from adapters",
	"commit_every": "Months between new commitments", "draft": "Time to draft a token",
	"max_requests": "Most requests held at the gateway", "tokens_per_second": "KV transfer, in tokens a second",
}

// Assumed words a default for a reader who knows no key.
func Assumed(a scenario.Assumption) Fact {
	parts := strings.Split(a.Key, ".")
	last := parts[len(parts)-1]
	label := cmp.Or(assumedWords[last], Sentence(strings.ReplaceAll(last, "_", " ")))
	if parts[0] == "price" && len(parts) == 3 {
		label += " of the " + strings.ToUpper(parts[1])
	}
	if x, err := strconv.ParseFloat(a.Value, 64); err == nil && (last == "confidence" || last == "attainment") {
		a.Value = units.Percent(x)
	}
	return Fact{Label: label, Text: a.Value + ". " + a.Why}
}
