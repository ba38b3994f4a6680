package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// valueKind is how a field of the Planner's config holds its value.
type valueKind int

const (
	asPlainNumber valueKind = iota
	asSeconds
	asMilliseconds
	asWord
	asFlag
)

// plannerField is a key of the strategy in the Planner's config.
type plannerField struct {
	key   string
	kind  valueKind
	names []string // today's first; none if that is the key
	usual string   // the Planner's default, where the strategy would tune the key
}

var plannerFields = []plannerField{
	{key: "max_gpu_budget"},
	{key: "min_gpu_budget"},
	{
		key: "load_adjustment_interval", kind: asSeconds,
		names: []string{"load_adjustment_interval_seconds", "load_adjustment_interval"},
	},
	{key: "prefill_scale_up_queue_tokens"},
	{key: "prefill_scale_down_queue_tokens"},
	{key: "decode_scale_up_kv_rate"},
	{key: "decode_scale_down_kv_rate"},
	{key: "ttft", kind: asMilliseconds, names: []string{"ttft_ms", "ttft"}, usual: "500"},
	{key: "itl", kind: asMilliseconds, names: []string{"itl_ms", "itl"}, usual: "50"},
	{key: "enable_throughput_scaling", kind: asFlag},
	{key: "enable_load_scaling", kind: asFlag},
	{key: "load_scaling_down_sensitivity"},
	{
		key: "throughput_adjustment_interval", kind: asSeconds,
		names: []string{
			"throughput_adjustment_interval_seconds", "throughput_adjustment_interval", "adjustment_interval",
		},
	},
	{key: "load_predictor", kind: asWord},
	{key: "load_predictor_log1p", kind: asFlag},
	{key: "kalman_q_level"},
	{key: "kalman_q_trend"},
	{key: "kalman_r"},
	{key: "kalman_min_points"},
	{key: "prophet_window_size", names: []string{"prophet_window_size", "load_prediction_window_size"}},
}

// plannerTargets are the keys that tuning a Planner's target means.
var plannerTargets = []string{
	"ttft", "itl", "prefill_scale_up_queue_tokens", "prefill_scale_down_queue_tokens",
	"decode_scale_up_kv_rate", "decode_scale_down_kv_rate",
}

func (f plannerField) spellings() []string {
	if f.names == nil {
		return []string{f.key}
	}
	return f.names
}

// encode turns a key's normalised value into the field's, or into nil if the field cannot hold it.
func (f plannerField) encode(value any) any {
	switch f.kind {
	case asSeconds:
		return wholeSeconds(value)
	case asMilliseconds:
		return asNumber(units.Round(1000*value.(float64), 14))
	case asPlainNumber:
		return asNumber(value)
	}
	return value
}

func (r *reader) decodeField(f plannerField, n node) any {
	switch f.kind {
	case asSeconds:
		return units.Exact(r.number(n))
	case asMilliseconds:
		return units.Exact(units.Round(r.plainNumber(n)/1000, 14))
	case asWord:
		return n.text()
	case asFlag:
		return n.isTrue()
	}
	return r.number(n)
}

// plainNumber is number without Kubernetes' suffixes, of which the m would be taken for milliseconds.
func (r *reader) plainNumber(n node) float64 {
	if strings.HasSuffix(n.text(), "m") || strings.HasSuffix(n.text(), "s") {
		r.fail(n, diag.BadKey, "%s is %.40q; write its milliseconds as a plain number", n.name, n.text())
	}
	return r.number(n)
}

// isPlannerConfig reports a mapping that is no Kubernetes object, and has a key that only the Planner has.
func isPlannerConfig(n node) bool {
	telling := n.first("optimization_target", "max_gpu_budget", "min_endpoint", "load_predictor", "ttft_ms", "itl_ms",
		"enable_load_scaling", "enable_throughput_scaling", "throughput_adjustment_interval",
		"throughput_adjustment_interval_seconds", "pre_deployment_sweeping_mode")
	hasMode := slices.Contains([]string{"disagg", "agg"}, n.at("mode").text())
	return !n.at("kind").exists() && (telling.exists() || hasMode)
}

// planned is a Planner's settings, and what surrounds them.
type planned struct {
	config node
	limits node                  // a request's SLA, which stands in for the config's own
	pools  map[simcore.Role]node // the workers of a deployment; under Whole, one that has no role
}

func (r *reader) readPlanner(p planned) {
	config, role := p.config, r.hints.Role
	r.checkPlannerKeys(config)
	mode := config.at("mode").or("disagg")
	switch text := mode.text(); {
	case !slices.Contains([]string{"disagg", "agg", "prefill", "decode"}, text):
		r.fail(mode, diag.BadKey, "mode is disagg, agg, prefill or decode; write one of those")
	case role == simcore.Whole && text != "agg":
		r.warn(mode, diag.NotSimulated, "Its mode is %s, and is planned as agg, on one pool. %s", text, splitAdvice)
	case role != simcore.Whole && text == "agg":
		r.warn(mode, diag.ManifestReadAs, "Its mode is agg, and is planned as disagg, since the engine is split.")
	case role != simcore.Whole && text != "disagg" && text != role.String():
		r.readUnscaledPool(mode, p.pools[role])
		return
	}
	r.setKind(strategy.Dynamo, config)
	r.planner, r.Limits.KeepsOne = config, true
	r.readPlannerFields(p)
	r.readMinEndpoint(config)
	r.warnOfPlannerFeatures(config)
}

// readUnscaledPool reads the pool that a Planner for the other one leaves alone.
func (r *reader) readUnscaledPool(mode, worker node) {
	r.setKind(strategy.Static, mode)
	if worker.exists() {
		r.setNumber("replicas", worker.at("replicas").or("1"))
		return
	}
	r.warn(mode, diag.ManifestReadAs, "It scales only the %s pool, so the other is a fixed fleet, whose replicas are "+
		"tuned unless you give them.", mode.text())
	r.frozen = true
}

// checkPlannerKeys rejects a typo, which the Planner would pass over in silence.
func (r *reader) checkPlannerKeys(config node) {
	if config.exists() && config.entries() == nil && len(config.Content)+len(config.Value) > 0 {
		r.fail(config, diag.BadKey, "the Planner's config must hold keys; check its indentation and its quotes")
	}
	known := []string{"optimization_target", "min_endpoint", "prefill_min_endpoint", "decode_min_endpoint"}
	for _, f := range plannerFields {
		known = append(known, f.spellings()...)
	}
	for _, e := range config.entries() {
		// A short key, such as isl, is near another by chance.
		if meant, near := diag.Nearest(e.name, known); near && len(e.name) > 4 && !slices.Contains(known, e.name) {
			r.fail(e, diag.UnknownKey, "unknown key %.60q; did you mean %q?", e.name, meant)
		}
	}
}

// readPlannerFields gives only the keys that count under the optimization_target, but records the places of all.
func (r *reader) readPlannerFields(p planned) {
	own := p.config.at("optimization_target")
	r.locate("optimization_target", own, func(value any) any { return value })
	r.set("optimization_target", own.or("throughput").text(), own)
	target := cmp.Or(r.hints.Target, own.or("throughput").text())
	var ignored []string
	for _, f := range plannerFields {
		n := p.config.first(f.spellings()...)
		r.locate(f.key, n, f.encode)
		if belongs := strategy.DynamoTarget(f.key); belongs != "" && belongs != target {
			if n.exists() && belongs == "sla" && !own.exists() {
				ignored = append(ignored, n.name)
			}
			continue
		}
		if !n.exists() && f.usual != "" {
			n = requestLimit(p.limits, f)
		}
		if n.exists() {
			r.set(f.key, r.decodeField(f, n), n)
		} else if r.hints.Target == "" && target == "load" && r.needsThreshold(f.key) {
			r.fail(own, diag.MissingKey, "the optimization_target load needs %s; add it", f.key)
		}
	}
	if ignored != nil {
		r.warn(own, diag.ManifestReadAs, "It has no optimization_target, so the Planner follows fixed thresholds and "+
			"ignores %s. Dynamo 1.0 would use them: for that, give %s.", strings.Join(ignored, ", "),
			diag.Either(`the strategy optimization_target = "sla"`, "it the optimization_target sla"))
	}
}

func (r *reader) needsThreshold(key string) bool {
	forPrefill := strings.HasPrefix(key, "prefill_")
	return strategy.DynamoTarget(key) == "load" && forPrefill == (r.hints.Role == simcore.Prefill)
}

// requestLimit is the latency that a request hands on to its Planner. If it gives one, the other has its default.
func requestLimit(sla node, f plannerField) node {
	if !sla.first("ttft", "itl").exists() || sla.at("e2eLatency").exists() {
		return node{line: sla.line}.or(f.usual)
	}
	return sla.at(f.key).or(map[string]string{"ttft": "2000", "itl": "30"}[f.key])
}

func (r *reader) readMinEndpoint(config node) {
	least := config.at("min_endpoint")
	r.locate("min", least, asNumber)
	if role := r.hints.Role; role != simcore.Whole {
		own := config.at(role.String() + "_min_endpoint")
		r.locate("min", own, asNumber)
		if own.exists() {
			least = own
		}
	}
	count := r.number(least.or("1"))
	if count == 0 {
		r.warn(least, diag.NotSimulated, "Its %s of 0 is planned as 1: a pool is not scaled to zero.", least.name)
	}
	r.set("min", cmp.Or(count, 1), least)
}

func (r *reader) warnOfPlannerFeatures(config node) {
	if n := config.first("advisory", "no_operation"); n.isTrue() {
		r.warn(n, diag.NotSimulated, "It only advises, and is simulated as if it scaled.")
	}
	if n := config.at("environment"); n.text() == "global-planner" {
		r.warn(n, diag.NotSimulated, "It is taken to get all that it asks of its global planner.")
	}
	for _, n := range []node{
		config.at("load_predictor_warmup_trace"), config.at("total_gpu_power_limit"), config.at("retune"),
		config.at("scheduling", "external_plugins"), config.at("batch_scheduling", "enabled"),
	} {
		if n.exists() && len(n.Content)+len(n.Value) > 0 && n.text() != "false" {
			r.warn(n, diag.NotSimulated, "Its %s is not simulated.", n.name)
		}
	}
}
