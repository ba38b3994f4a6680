package strategy

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// responseSearch tunes how fast an HPA may grow, and whether its floor is lower in the quiet hours.
// A field is Unset to be tuned, and at zero it changes nothing.
type responseSearch struct {
	scaleUp   int     // a place in scaleUpLimits
	quietDrop float64 // the share of min that the quiet hours do without
}

// scaleUpLimits are ever gentler. They keep a backlog from asking for many replicas that come too late to help.
var scaleUpLimits = [][]autoscale.Policy{
	nil, // Kubernetes' default
	{{Value: 4, Period: units.Minute}, {Percent: true, Value: 100, Period: units.Minute}},
	{{Value: 2, Period: units.Minute}, {Percent: true, Value: 25, Period: units.Minute}},
}

// fewestDaysForFloor is enough that a median over days does not follow one day's surge.
const fewestDaysForFloor = 3

// TuneResponse leaves the scale-up policy and a floor by time of day to the tuner, where the strategy leaves them out
// and its target is tuned. given is as for TuneSignal.
func (s Settings) TuneResponse(given func(key string) bool) {
	p, ok := s.Policy.(interface{ asHPA() *HPAPolicy })
	if !ok {
		return
	}
	hpa := p.asHPA()
	if !slices.ContainsFunc(hpa.Metrics, func(m autoscale.Metric) bool { return m.Target == Unset }) {
		return
	}
	if hpa.Behavior != nil && !given("scale_up") {
		hpa.response.scaleUp = Unset
	}
	hasCrons := s.Kind == HPA || s.Kind == KEDA
	if hasCrons && s.Min == Unset && !given("cron") && hpa.CanTakeCrons() {
		hpa.response.quietDrop = Unset
	}
}

func (p *HPAPolicy) asHPA() *HPAPolicy { return p }

func (p *HPAPolicy) tunables() tunables {
	all := p.reactive.tunables()
	all.others = append(all.others,
		tuned("scale_up", &p.response.scaleUp, ordered([]float64{0, 1, 2}, 0)),
		tuned("quiet_drop", &p.response.quietDrop, quietDrops),
	)
	return all
}

func quietDrops(env Env) tune.Dimension {
	if env.Span < fewestDaysForFloor*units.Day {
		return tune.Fixed("", 0)
	}
	return tune.Dimension{
		Fine: []float64{0, 0.25, 0.5, 0.75}, Coarse: []float64{0}, Wide: []float64{0},
		Active: func(at tune.Point) bool { return at["min"] > 1 },
	}
}

func (p *HPAPolicy) resolve(c *Common, env Env) {
	p.resolveSignal(1, env)
	s := p.response
	p.response = responseSearch{}
	if s.scaleUp > 0 {
		p.Behavior = new(*p.Behavior)
		p.Behavior.Up.Policies = scaleUpLimits[s.scaleUp]
	}
	if s.quietDrop > 0 && c.Min > 1 {
		floor := busyHours(env)
		floor.Replicas = c.Min
		p.Crons = []calendar.Cron{floor}
		c.Min = max(1, int(float64(c.Min)*(1-s.quietDrop)))
	}
}

// scaleUpLimit describes a policy that the search may choose, in one part of a summary or none.
func (p *HPAPolicy) scaleUpLimit() []string {
	if limit := p.tunedScaleUp(); limit != nil {
		return []string{fmt.Sprintf("up by %d or %d%% a minute", limit[0].Value, limit[1].Value)}
	}
	return nil
}

// tunedScaleUp returns the HPA's limit, if it is one of those that the search adds.
func (p *HPAPolicy) tunedScaleUp() []autoscale.Policy {
	for _, limit := range scaleUpLimits[1:] {
		if p.Behavior != nil && slices.Equal(p.Behavior.Up.Policies, limit) {
			return limit
		}
	}
	return nil
}

// busyHours returns the daily stretch that leaves out the quietest hours, early by a cold start.
// Those are the run of hours that is furthest below the mean in all.
func busyHours(env Env) calendar.Cron {
	hours := typicalDay(env)
	level := mean(hours)
	from, length, deepest := 0, 1, 0.0
	for start := range hours {
		depth := 0.0
		for count := 1; count < len(hours); count++ {
			depth += level - hours[(start+count-1)%len(hours)]
			if depth > deepest {
				from, length, deepest = start, count, depth
			}
		}
	}
	const quarter = 15
	lead := min(quarter*int(math.Ceil(env.ColdStart/units.Minute/quarter)), 60*length-quarter)
	daily := func(minute int) string { return fmt.Sprintf("%d %d * * *", minute%60, minute/60%24) }
	return calendar.Cron{Start: daily(60*(from+length) - lead), End: daily(60 * from), Zone: time.UTC}
}

// typicalDay returns the median demand of each hour of the day, in UTC.
func typicalDay(env Env) []float64 {
	start := env.Start.UTC()
	first, hour := (60-start.Minute())%60, start.Hour()+min(1, start.Minute())
	days := make([][]float64, 24)
	for minutes := range slices.Chunk(env.Demand[first:], 60) {
		days[hour%24] = append(days[hour%24], mean(minutes))
		hour++
	}
	return each(days, func(demands []float64) float64 {
		slices.Sort(demands)
		return demands[len(demands)/2]
	})
}
