package scenario

import (
	"github.com/surgeplan/surgeplan/internal/tomlfile"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim"
)

// The kinds of strategy.
const (
	Static = "static"
	HPA    = "hpa"
)

// Open marks a setting that is left to the planner.
const Open = -1

const defaultMax = 1000

// Strategy is a way to size the fleet.
type Strategy struct {
	Name string
	Settings
}

func (s *Strategy) name() string { return s.Name }

// Settings is a strategy's keys. Those of another kind are zero.
type Settings struct {
	Kind         string
	Initial, Max int

	Replicas int // static

	Target, Window float64 // hpa
	Min            int
}

// Tunes reports whether any sizing knob is open.
func (s Settings) Tunes() bool {
	return s.Replicas == Open || s.Target == Open || s.Min == Open || s.Window == Open
}

// Floor is the fewest replicas that the fleet ever has.
func (s Settings) Floor() int { return max(s.Replicas, s.Min) }

// Simulated returns the strategy that resolved settings describe.
func (s Settings) Simulated() sim.Strategy {
	if s.Kind == Static {
		return sim.Static{Replicas: s.Replicas}
	}
	return sim.HPA{Target: s.Target, Min: s.Min, Max: s.Max, ScaleDownWindow: s.Window}
}

// Keys returns resolved settings as a scenario would hold them.
func (s Settings) Keys() map[string]any {
	if s.Kind == HPA {
		return map[string]any{
			"kind": s.Kind, "metric": "concurrency", "target": s.Target, "min": s.Min, "max": s.Max,
			"scale_down_window": units.Exact(s.Window), "initial": s.Initial,
		}
	}
	keys := map[string]any{"kind": s.Kind, "replicas": s.Replicas}
	if s.Initial != s.Replicas {
		keys["initial"] = s.Initial
	}
	return keys
}

func (r *reader) readStrategies(tables []*tomlfile.Table) {
	for _, t := range tables {
		settings := readSettings(t)
		r.Strategies = append(r.Strategies, &Strategy{readName(t, settings.Kind, r.Strategies), settings})
	}
	if len(tables) == 0 {
		r.Strategies = []*Strategy{
			{Static, Settings{Kind: Static, Initial: Open, Max: defaultMax, Replicas: Open}},
			{HPA, Settings{Kind: HPA, Initial: Open, Max: defaultMax, Target: Open, Window: Open, Min: Open}},
		}
	}
}

func readSettings(t *tomlfile.Table) Settings {
	kinds := []string{Static, HPA}
	t.Require("kind", `"static" or "hpa"`)
	s := Settings{Kind: kinds[t.Choice("kind", kinds...)]}
	if !t.OK() {
		t.AcceptRest()
		return s
	}
	count := tomlfile.Between(1, sim.MaxReplicas)
	s.Max, s.Initial = t.Int("max", defaultMax, count), t.Int("initial", Open, tomlfile.Between(0, sim.MaxReplicas))
	if s.Kind == Static {
		if s.Replicas = t.Int("replicas", Open, count); !t.Has("max") {
			s.Max = max(s.Max, s.Replicas)
		}
	} else {
		t.Choice("metric", "concurrency")
		s.Target, s.Min = t.Float("target", Open, tomlfile.Between(0.001, 1e9)), t.Int("min", Open, count)
		// Kubernetes rejects a longer window.
		s.Window = t.Duration("scale_down_window", Open, tomlfile.Between(0, units.Hour))
	}
	if s.Floor() > s.Max {
		t.Fail("max", "%d is below the %d replicas that the strategy keeps; raise it", s.Max, s.Floor())
	}
	return s
}
