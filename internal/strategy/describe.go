package strategy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/strategy/aibrix"
	"github.com/surgeplan/surgeplan/internal/strategy/dynamo"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Setting is one resolved setting in plain words, with its metric and unit.
type Setting struct {
	Name    string
	Does    string // follows "it", as in "keeps at least 2 replicas"
	Meaning string // a sentence on any term in Does that is not an everyday one
}

// describer is a Policy that can spell out its summary.
type describer interface{ describe(Common) []Setting }

// Describe is Summary for a reader who knows no key. It is not for a split engine, whose pools each have their own.
func (s Settings) Describe() []Setting {
	all := []Setting{{Name: "Settings", Does: "runs with " + strings.Join(s.Policy.summary(s.Common), ", ")}}
	if p, ok := s.Policy.(describer); ok {
		all = p.describe(s.Common)
	}
	if s.GivenMax && !s.Traits().Static {
		all = append(all, Setting{Name: "Maximum", Does: "runs at most " + units.Plural(s.Max, "replica")})
	}
	if s.Pool.Spare > 0 {
		spares := units.Plural(s.Pool.Spare, "spare replica")
		all = append(all, Setting{Name: "Spares", Does: "keeps " + spares + " ready"})
	}
	if s.Pool.Standby > 0 {
		machines := units.Plural(s.Pool.Standby, "machine")
		all = append(all, Setting{Name: "Standby", Does: "keeps " + machines + " on standby"})
	}
	return all
}

// Hint says in a few words what the kind is.
func (s Settings) Hint() string { return kinds[slices.Index(kindNames(), s.Kind)].Hint }

func minimum(c Common) Setting {
	if c.Min == 0 {
		return Setting{Name: "Minimum", Does: "may go down to no replicas"}
	}
	return Setting{Name: "Minimum", Does: "keeps at least " + units.Plural(c.Min, "replica")}
}

func scaleDownWait(seconds float64) Setting {
	if seconds == 0 {
		return Setting{Name: "Scale-down", Does: "removes a replica as soon as it is not needed"}
	}
	return Setting{Name: "Scale-down", Does: "waits " + units.Duration(seconds) + " before it removes a replica"}
}

// targets describes what a reactive kind aims at.
func (r *reactive) targets() []Setting {
	return each(r.Metrics, func(m autoscale.Metric) Setting {
		amount, meaning := quantity(m)
		return Setting{Name: "Target", Does: "aims for " + amount + scope(m) + measuredOver(m.Window), Meaning: meaning}
	})
}

func measuredOver(seconds float64) string {
	if seconds <= 0 {
		return ""
	}
	return ", measured over " + units.Duration(seconds)
}

const kvCache = "The KV cache is the GPU memory that holds the requests in progress."

var weighted = fmt.Sprintf("In weighted tokens, a prompt's token counts as 1 and an answer's as %s.",
	units.Plain(autoscale.OutputWeight))

var countWords = map[autoscale.Signal]struct{ noun, rest, meaning string }{
	autoscale.Concurrency:  {noun: "request", rest: " running or waiting"},
	autoscale.Running:      {noun: "request", rest: " running"},
	autoscale.Queue:        {noun: "request", rest: " waiting"},
	autoscale.RequestRate:  {noun: "request", rest: " a second"},
	autoscale.TokenRate:    {noun: "output token", rest: " a second"},
	autoscale.WeightedRate: {noun: "weighted token", rest: " a second", meaning: weighted},
	autoscale.WorkRate:     {noun: "weighted token", rest: " of work a second", meaning: weighted},
	autoscale.PromptTokens: {noun: "prompt token", rest: " still to be read"},
}

var latencyWords = map[autoscale.Signal]string{
	autoscale.TTFT: "to the first token", autoscale.TPOT: "for each further token",
	autoscale.EndToEnd: "to the last token",
}

// quantity writes a target with its unit.
func quantity(m autoscale.Metric) (amount, meaning string) {
	switch {
	case m.Signal == autoscale.KV:
		return units.Percent(m.Target) + " of the KV cache in use", kvCache
	case m.Signal == autoscale.Busy:
		return "a GPU utilization of " + units.Percent(m.Target), ""
	case m.Signal.IsLatency():
		return fmt.Sprintf("%s %s in %s%% of requests",
			units.Duration(m.Target), latencyWords[m.Signal], units.Plain(m.Percentile)), ""
	}
	words := countWords[m.Signal]
	return counted(m.Target, words.noun) + words.rest, words.meaning
}

// counted keeps every digit of a setting, since the reader may type it in.
func counted(x float64, noun string) string {
	if x == float64(int64(x)) {
		return units.Plural(int64(x), noun)
	}
	return units.Plain(x) + " " + noun + "s"
}

// scope says of which replicas a target holds.
func scope(m autoscale.Metric) string {
	of := m.Measured().Of
	switch {
	case m.Signal.IsLatency():
		return ""
	case m.Type == autoscale.AverageValue && of != autoscale.Sum:
		return " on one replica, once that is divided by the number of replicas"
	case m.Type == autoscale.Value && of == autoscale.Sum:
		return " on all replicas together"
	case of == autoscale.Max:
		return " on the busiest replica"
	}
	return " on each replica"
}

func (staticPolicy) describe(c Common) []Setting {
	return []Setting{{Name: "Size", Does: "keeps " + units.Plural(c.Min, "replica") + " running at all times"}}
}

func (r *reactive) describe(c Common) []Setting {
	return append(r.targets(), minimum(c), scaleDownWait(r.Window))
}

func (p *HPAPolicy) describe(c Common) []Setting {
	all := p.reactive.describe(c)
	if p.Behavior != nil && p.Behavior.Down.Select == autoscale.Disabled {
		all[len(all)-1].Does = "never removes a replica"
	}
	if p.Behavior != nil && p.Behavior.Up.Select == autoscale.Disabled {
		all = append(all, Setting{Name: "Scale-up", Does: "never adds a replica"})
	} else if limit := p.tunedScaleUp(); limit != nil {
		all = append(all, Setting{Name: "Scale-up", Does: fmt.Sprintf(
			"adds at most %d replicas or %d%% a minute, whichever is more", limit[0].Value, limit[1].Value)})
	}
	for _, cron := range p.Crons {
		hours, plain := cron.Hours()
		if !plain {
			hours = "at set times"
		}
		all = append(all, Setting{
			Name: "By the clock", Does: "keeps at least " + units.Plural(cron.Replicas, "replica") + " " + hours,
			Meaning: "A minimum by the clock needs KEDA, an add-on to Kubernetes.",
		})
	}
	return all
}

func (p *KEDAPolicy) describe(c Common) []Setting {
	all := p.HPAPolicy.describe(c)
	if p.IdleAtZero && c.Min > 0 {
		all[slices.Index(all, minimum(c))].Does += " while there is traffic"
	}
	if p.reachesZero(c) {
		all = append(all, Setting{
			Name: "Cooldown", Does: "stops every replica after " + units.Duration(p.Cooldown) + " without traffic",
		})
	}
	return all
}

func (p *KnativePolicy) describe(c Common) []Setting {
	all := p.reactive.describe(c)
	if share := p.Knative.Utilization; share < 1 {
		all[0].Does = strings.Replace(all[0].Does, "aims for", "aims for "+units.Percent(share)+" of", 1)
	}
	all[0].Does += measuredOver(p.Knative.Window)
	return all
}

func (p *RayPolicy) describe(c Common) []Setting {
	all := p.reactive.describe(c)
	all[0].Does += measuredOver(p.Ray.LookBack)
	return all
}

// AIBrix's scale-down window delays nothing.
func (p *aibrixPolicy) describe(c Common) []Setting {
	all := p.targets()
	for i, m := range p.Metrics {
		if p.law.Algorithm == aibrix.KPA { // which holds no replica at its target
			amount, _ := quantity(m)
			all[i].Does = "runs one replica for every " + amount + " on the average replica"
		}
		all[i].Does += measuredOver(p.law.StableWindow)
	}
	return append(all, minimum(c))
}

func (p *predictivePolicy) describe(c Common) []Setting {
	return append(p.HPAPolicy.describe(c), Setting{
		Name: "Forecast",
		Does: "starts a replica in advance for each " + counted(p.forecastTarget, "request") +
			" a second that it expects",
	})
}

func (p *schedulePolicy) describe(c Common) []Setting {
	fewest, most := p.extremes(c)
	does := fmt.Sprintf("runs %d to %d replicas by the clock", fewest, most)
	if fewest == most {
		does = "runs " + units.Plural(most, "replica") + " at every hour"
	}
	if p.fitted {
		does += ", on a schedule that was fitted to this traffic"
	}
	return []Setting{
		{Name: "Schedule", Does: does},
		{Name: "Lead", Does: "starts each replica " + units.Duration(p.lead) + " early"},
	}
}

func (p *foresightPolicy) describe(c Common) []Setting {
	load := "loads each replica to " + units.Percent(p.load) + " of the rate that a lone one sustains"
	return []Setting{{Name: "Load", Does: load}, minimum(c)}
}

func (p *DynamoPolicy) describe(c Common) []Setting {
	var all []Setting
	add := func(wanted bool, meaning, format string, args ...any) {
		if wanted {
			all = append(all, Setting{Name: "Target", Does: fmt.Sprintf(format, args...), Meaning: meaning})
		}
	}
	add(p.usesQueue(), "", "aims for %s to %s waiting on each replica",
		units.Plain(p.queueDown), counted(p.queueUp, "prompt token"))
	add(p.usesKV(), kvCache, "aims for %s%% to %s%% of the KV cache in use on each replica",
		units.Plain(p.kvDown), units.Plain(p.kvUp))
	add(p.usesTTFT(), "", "aims for %s %s", units.Duration(p.TTFT), latencyWords[autoscale.TTFT])
	add(p.usesITL(), "", "aims for %s %s", units.Duration(p.ITL), latencyWords[autoscale.TPOT])
	add(all == nil && p.forecasts(), "", "runs just enough replicas to read the prompts that it expects")
	add(all == nil, "", "follows its built-in thresholds for %s", dynamo.Targets[p.Target])
	return append(all, minimum(c))
}
