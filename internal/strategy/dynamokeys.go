package strategy

import (
	"math"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/strategy/dynamo"
	"github.com/surgeplan/surgeplan/internal/units"
)

const (
	queueUpKey   = "prefill_scale_up_queue_tokens"
	queueDownKey = "prefill_scale_down_queue_tokens"
	kvUpKey      = "decode_scale_up_kv_rate"
	kvDownKey    = "decode_scale_down_kv_rate"
)

var dynamoHelp = map[string]string{
	"":                    "[NVIDIA Dynamo's Planner](split-autoscaling.md#the-dynamo-planner).",
	"optimization_target": "The law: fixed thresholds for throughput or for latency, your own, or latency limits.",
	"max_gpu_budget":      "The most GPUs of all the pools together, or -1 for no limit.",
	"min_gpu_budget":      "The fewest, or -1 for no floor. Default: `-1`",

	"load_adjustment_interval": "The time between two looks at the replicas' queues and batches.",

	queueUpKey:   "Under `load`, a prefill replica is added when one has this many tokens queued. Default: tuned",
	queueDownKey: "One is removed when none has more than this. Default: tuned",
	kvUpKey:      "Under `load`, any other is added when one needs this percentage of its KV memory. Default: tuned",
	kvDownKey:    "One is removed when none needs more than this. Default: tuned",

	"ttft": "Under `sla`, the Planner's own limit on the mean time to the first token. Default: tuned",
	"itl":  "Its limit on the mean time between two tokens. Default: tuned",

	"enable_throughput_scaling":      "Under `sla`, size each pool for a forecast.",
	"enable_load_scaling":            "Under `sla`, add and remove replicas by their estimated latencies.",
	"load_scaling_down_sensitivity":  "A replica is removed if the rest would stay within this percentage of a limit.",
	"throughput_adjustment_interval": "The time between two forecasts.",
	"load_predictor":                 "The method of the forecast.",
	"load_predictor_log1p":           "Forecast the logarithm of each value.",
	"kalman_q_level":                 "The variance of a change in the level.",
	"kalman_q_trend":                 "The variance of a change in the trend.",
	"kalman_r":                       "The variance of a measurement.",
	"kalman_min_points":              "Until the filter has this many points, the forecast is the last one.",
	"prophet_window_size":            "The latest points that `prophet` is fitted to.",
	"correction":                     "Correct a split engine's sizes by the latencies seen, as Dynamo 1.0 does.",
}

func (p *DynamoPolicy) fields(c *Common) []field {
	all := []field{
		choice("optimization_target", &p.Target, dynamo.Targets...),
		whole("max_gpu_budget", &p.Most, dynamo.NoBudget, 1e6),
		whole("min_gpu_budget", &p.Least, dynamo.NoBudget, 1e6),
		duration("load_adjustment_interval", &p.LoadInterval, 1, units.Hour),
		count("min", &c.Min, 1),
	}
	for _, group := range p.modeFields() {
		for _, f := range group.fields {
			// A mode's keys are read under any, but written only where they count.
			value := f.value
			f.value = func() any { return when(group.counts(), value()) }
			all = append(all, f)
		}
	}
	return all
}

// modeGroup is some keys that belong to one optimization_target.
type modeGroup struct {
	target dynamo.Target
	counts func() bool
	fields []field
}

func (p *DynamoPolicy) modeFields() []modeGroup {
	percent, variance := tomlfile.Between(0, 100), tomlfile.Positive(1e15)
	isSLA := func() bool { return p.Target == dynamo.SLA }
	by := func(m dynamo.Method) func() bool { return func() bool { return p.forecasts() && p.Method == m } }
	return []modeGroup{
		{dynamo.Load, p.usesQueue, []field{
			tokens(queueUpKey, &p.queueUp, 1), tokens(queueDownKey, &p.queueDown, 0),
		}},
		{dynamo.Load, p.usesKV, []field{
			number(kvUpKey, &p.kvUp, tomlfile.Positive(100)), number(kvDownKey, &p.kvDown, percent),
		}},
		{dynamo.SLA, p.usesTTFT, []field{duration("ttft", &p.TTFT, 0.001, units.Hour)}},
		{dynamo.SLA, p.usesITL, []field{duration("itl", &p.ITL, 0.0001, units.Minute)}},
		{dynamo.SLA, isSLA, []field{
			flag("enable_throughput_scaling", &p.Forecasts), flag("enable_load_scaling", &p.Reacts),
		}},
		{dynamo.SLA, func() bool { return isSLA() && p.Reacts }, []field{
			whole("load_scaling_down_sensitivity", &p.sensitivity, 0, 100),
		}},
		{dynamo.SLA, p.forecasts, []field{
			duration("throughput_adjustment_interval", &p.Interval, 1, units.Day),
			choice("load_predictor", &p.Method, dynamo.Methods...),
			flag("load_predictor_log1p", &p.Log),
			flag("correction", &p.Corrects),
		}},
		{dynamo.SLA, by(dynamo.Kalman), []field{
			number("kalman_q_level", &p.LevelNoise, variance), number("kalman_q_trend", &p.TrendNoise, variance),
			number("kalman_r", &p.Noise, variance), whole("kalman_min_points", &p.LeastPoints, 1, 1e4),
		}},
		{dynamo.SLA, by(dynamo.Prophet), []field{whole("prophet_window_size", &p.Window, 5, 1e4)}},
	}
}

func (*DynamoPolicy) sharedKeys() []string {
	return strings.Fields(`optimization_target max_gpu_budget min_gpu_budget load_adjustment_interval
		enable_throughput_scaling enable_load_scaling load_scaling_down_sensitivity throughput_adjustment_interval
		load_predictor load_predictor_log1p correction prophet_window_size
		kalman_q_level kalman_q_trend kalman_r kalman_min_points`)
}

// checkMode rejects the keys of another optimization_target, which the Planner would ignore.
func (p *DynamoPolicy) checkMode(t *tomlfile.Table) {
	for _, group := range p.modeFields() {
		for _, f := range group.fields {
			if group.target != p.Target && t.Has(f.key) {
				t.Fail(f.key, "has no effect under the optimization_target %q; remove it, or set that to %q",
					dynamo.Targets[p.Target], dynamo.Targets[group.target])
			}
		}
	}
}

// DynamoTarget returns the optimization_target that a key belongs to, or "" if it counts under all.
func DynamoTarget(key string) string {
	for _, group := range new(DynamoPolicy).modeFields() {
		for _, f := range group.fields {
			if f.key == key {
				return dynamo.Targets[group.target]
			}
		}
	}
	return ""
}

func whole(key string, n *int, least, most float64) field {
	return field{
		key:   key,
		read:  func(t *tomlfile.Table) { *n = t.Int(key, *n, tomlfile.Between(least, most)) },
		value: func() any { return *n },
	}
}

// tokens is a whole number that the tuner may choose.
func tokens(key string, x *float64, least float64) field {
	return field{
		key:   key,
		read:  func(t *tomlfile.Table) { *x = float64(t.Int(key, int(*x), tomlfile.Between(least, 1e9))) },
		value: func() any { return int(math.Ceil(*x)) },
	}
}

func when(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}
