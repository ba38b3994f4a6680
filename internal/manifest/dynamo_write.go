package manifest

import (
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// plannerConfig writes the config of one Planner for some pools, prefill first.
func (w *writer) plannerConfig(pools ...Export) []object {
	w.comment("This is the config of Dynamo's Planner. Give it as the Planner's --config, or put it under " +
		"spec.features.planner of a DynamoGraphDeploymentRequest.")
	mode, keys := "agg", map[string]any{}
	if role := pools[0].Role; role != simcore.Whole {
		mode = role.String()
	}
	if len(pools) == 2 {
		mode = "disagg"
	}
	for _, pool := range pools {
		maps.Copy(keys, pool.Keys())
		w.notePlannerExtras(pool)
	}
	engine := predict.EngineName(w.Engine)
	config := object{
		"mode", mode, "backend", when(slices.Contains([]string{"vllm", "sglang", "trtllm"}, engine), engine),
		"optimization_target", keys["optimization_target"],
	}
	config = append(config, w.minEndpoints(pools)...)
	for _, f := range plannerFields {
		if value, counts := keys[f.key]; counts {
			encoded := f.encode(normalised(value))
			if encoded == nil {
				w.fail("%s is %v, and the Planner takes whole seconds; round it", f.key, value)
			}
			config = append(config, f.spellings()[0], encoded)
		}
	}
	w.commentOnGrace()
	return []object{config}
}

// notePlannerExtras keeps the keys for which the config has no field.
func (w *writer) notePlannerExtras(pool Export) {
	for key, value := range pool.Keys() {
		if key == "max" && pool.GivenMax || key == "initial" && pool.GivenInitial || key == "warm_pool" ||
			key == "correction" && value == true {
			w.extras[poolKey(pool.Role, key)] = value
		}
	}
}

const perRoleMinimums = "A Planner that does not know prefill_min_endpoint and decode_min_endpoint keeps " +
	"min_endpoint in both pools, which costs more than was planned."

func (w *writer) minEndpoints(pools []Export) object {
	first, last := pools[0].Min, pools[len(pools)-1].Min
	if first == last {
		return object{"min_endpoint", first}
	}
	w.comment(perRoleMinimums)
	return object{"min_endpoint", max(first, last), "prefill_min_endpoint", first, "decode_min_endpoint", last}
}

// patchMinEndpoint gives both pools the higher of their minimums, so that only the other needs a key of its own.
func (p *patcher) patchMinEndpoint() {
	config := p.now.planner
	if p.Beside == nil || config.first("prefill_min_endpoint", "decode_min_endpoint").exists() {
		return
	}
	shared := p.Min
	if p.Beside.Kind == strategy.Dynamo {
		shared = max(shared, p.Beside.Min)
	}
	if shared != p.Min {
		p.comment(perRoleMinimums)
	}
	if shared != p.have.Min {
		p.set(config.path.To("min_endpoint"), int64(shared))
		p.reread()
	}
}
