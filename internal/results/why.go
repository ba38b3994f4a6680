package results

import (
	"regexp"
	"strings"
)

// keyWords names each key that a remedy or the reason for a miss may hold.
var keyWords = map[string]string{
	"min": "the minimum of replicas", "max": "the maximum of replicas", "replicas": "the number of replicas",
	"initial": "the opening number of replicas", "target": "the autoscaler's target",
	"max_gpu_budget": "the autoscaler's limit on GPUs",

	"fleet.nodes.quota": "the quota of nodes", "fleet.grace": "the time to finish requests when stopping",
	"fleet.shutdown_timeout": "the engine's time to shut down", "fleet.retries": "the clients' retries",
	"fleet.spot.share": "the share of spot nodes", "fleet.max_queue": "the requests that may queue",
	"fleet.rollout.max_unavailable": "the replicas that a rollout may stop early", "fleet.router": "the routing",

	"slo.ttft": "the TTFT limit", "slo.tpot": "the TPOT limit", "slo.e2e": "the deadline",
	"slo.attainment": "the share of requests in time", "slo.worst_hour": "the share in the worst hour",

	"kv_transfer.tokens_per_second": "the KV transfer's tokens a second",
}

// assignment matches one or more keys that are given one value, as in "max = min = ".
var assignment = regexp.MustCompile(`(?:[a-z_0-9.]+ = )+`)

var bareKeys = strings.NewReplacer(
	"a ttft of", "a TTFT of", "a tpot of", "a TPOT of",
	"below worst_hour", "below the SLO's floor", "held to ", "held by ",
)

// WhyInWords is Why for a reader who knows no key.
func (r *Row) WhyInWords() string { return InWords(bareKeys.Replace(r.Why)) }

// InWords spells out the keys that a remedy's Change sets.
func InWords(change string) string {
	return assignment.ReplaceAllStringFunc(change, func(found string) string {
		keys := strings.Split(strings.TrimSuffix(found, " = "), " = ")
		for i, key := range keys {
			keys[i] = wordsFor(key)
		}
		return strings.Join(keys, " and ") + " at "
	})
}

func wordsFor(key string) string {
	if words, known := keyWords[key]; known {
		return words
	}
	role, rest, _ := strings.Cut(key, ".")
	if words, known := keyWords[rest]; known {
		return words + " (" + role + " pool)"
	}
	return key
}
