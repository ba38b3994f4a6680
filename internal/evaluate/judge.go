package evaluate

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// The limits of what the fluid model judges. They are round figures, chosen by judgement.
const (
	maxAloneShare   = 0.25  // of the allowed misses
	maxAttainment   = 0.999 // at which the least effort on a curve still holds 40 misses
	maxHistoryShare = 0.1   // of the input tokens
)

// FluidCanJudge is false where the fluid model is known to mislead. It looks at the case's present settings, and
// not at whether estimating would save time.
func (c Case) FluidCanJudge() bool { return c.Doubt() == stats.NoDoubt }

// Doubt returns the first reason why the fluid model cannot judge the case.
func (c Case) Doubt() stats.Doubt {
	t, alone := c.Traffic, c.Engine.Capacity.Alone
	config := c.Settings.Fleet.Config(t.Trace.Span)
	switch {
	case !c.CanEstimate():
		return stats.Unmodelled
	case 1-alone.Attainment() > maxAloneShare*(1-t.SLO.Attainment):
		return stats.MissesAlone
	case t.SLO.Attainment > maxAttainment:
		return stats.RareMisses
	case t.routedByContent(config.Router):
		return stats.RoutedByContent
	case !c.Engine.Profile.Scheduler.NoPrefixCache && t.historyShare() > maxHistoryShare:
		return stats.ReusedHistory
	case followsSingleRequests(c.withSignal()):
		return stats.FollowsSingleRequests
	}
	return stats.NoDoubt
}

// withSignal returns the settings with the signal that a search has chosen, if it has.
func (c Case) withSignal() strategy.Settings {
	if c.Settings.Tunes() || len(c.Settings.Traits().Metrics) == 0 {
		return c.Settings
	}
	resolved, _ := c.Resolve()
	return resolved
}

func followsSingleRequests(s strategy.Settings) bool {
	return slices.ContainsFunc(s.Traits().Metrics, func(m autoscale.Metric) bool {
		return m.Signal == autoscale.Queue || m.Signal == autoscale.Busy || m.Signal == autoscale.PromptTokens ||
			m.Signal.IsLatency()
	})
}

// routedByContent reports whether the router finds anything to follow in the requests.
func (t *Traffic) routedByContent(router simcore.Router) bool {
	if router != simcore.Affinity && router != simcore.CacheAware {
		return false
	}
	for i := range t.Sample {
		if r := &t.Sample[i]; len(r.Blocks) > 0 || r.Session != 0 && router == simcore.Affinity {
			return true
		}
	}
	return false
}

// historyShare is the share of input tokens that lie in a prompt's later blocks. The fluid model takes only the first
// block to come again.
func (t *Traffic) historyShare() float64 {
	later, input := 0, 1
	for i := range t.Sample {
		r := &t.Sample[i]
		input += r.Input
		for _, block := range r.Blocks[min(1, len(r.Blocks)):] {
			later += block.Tokens
		}
	}
	return float64(later) / float64(input)
}
