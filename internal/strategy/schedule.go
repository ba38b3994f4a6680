package strategy

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Schedule sets the replicas by the clock.
const Schedule = "schedule"

func init() {
	register(Kind{
		Name: Schedule, Hint: "replicas by the clock", Help: scheduleHelp, order: 6,
		defaults: func() Policy {
			return &schedulePolicy{zone: time.UTC, lead: Unset, period: Unset, load: Unset, sizing: Unset}
		},
	})
}

var scheduleHelp = map[string]string{
	"":          "Replicas [by the time of day](autoscaling.md#schedules) or of the week.",
	"schedule":  "Entries such as `[\"mon-fri 08:00 = 5\", \"20:00 = 1\"]`. Default: fitted to the traffic",
	"time_zone": "The zone of the schedule's times, such as `Europe/Berlin`.",
	"lead":      "Replicas are asked for this much early. Default: the cold start",
	"period":    "How a fitted schedule repeats. Default: `\"week\"` given two weeks of traffic, or else `\"day\"`",
	"fitted":    "Marks a schedule as fitted to the traffic that judges it, as tuned ones are.",
}

// schedulePolicy sets the replicas by the time of day or of the week.
type schedulePolicy struct {
	base
	entries []calendar.Entry // nil until they are fitted
	zone    *time.Location
	lead    float64
	fitted  bool

	// These say how entries are fitted.
	period float64
	load   float64 // on each replica, as a share of its sustained rate
	sizing int
}

// The ways to size an hour from its repeats in the trace, from the leanest.
const (
	byMean        = iota // of all its minutes
	byBusiestHour        // among the repeats
	byBusiestTenMinutes
)

// minWeeklySpan is two weeks, less a little since logs end early. A schedule fitted to one week would memorise it.
const minWeeklySpan = 1.99 * units.Week

func (p schedulePolicy) clone() Policy { return &p }

func (p *schedulePolicy) fields(c *Common) []field {
	return []field{count("min", &c.Min, 0), duration("lead", &p.lead, 0, units.Day), flag("fitted", &p.fitted)}
}

func (p *schedulePolicy) read(t *tomlfile.Table, c *Common) {
	p.zone = readZone(t)
	if period := t.Choice("period", "day", "week"); t.Has("period") {
		p.period = []float64{units.Day, units.Week}[period]
	}
	for _, text := range t.Strings("schedule", units.Week/units.Minute) {
		entry, err := calendar.ParseEntry(text)
		t.Report("schedule", err)
		if entry.Replicas > c.Max {
			t.Fail("max", "%d is below the %d replicas of %q; raise it", c.Max, entry.Replicas, text)
		}
		sameTime := func(e calendar.Entry) bool { return e.Days == entry.Days && e.Minute == entry.Minute }
		if slices.ContainsFunc(p.entries, sameTime) {
			t.Fail("schedule", "%q repeats an earlier entry's time; keep one", text)
		}
		p.entries = append(p.entries, entry)
	}
	if p.entries != nil {
		c.Min = max(c.Min, 0)
	} else if t.Has("schedule") {
		t.Fail("schedule", `is empty; write one such as ["08:00 = 5", "20:00 = 1"], or leave it out to have it fitted`)
	}
}

func (p *schedulePolicy) write(_ Common, keys map[string]any) {
	keys["time_zone"] = p.zone.String()
	keys["schedule"] = each(p.entries, calendar.Entry.String)
}

func (p *schedulePolicy) tunables() tunables {
	if p.entries != nil {
		return tunables{}
	}
	sizings := ordered([]float64{byMean, byBusiestHour, byBusiestTenMinutes})
	return tunables{
		targets: []tunable[tune.Target]{tuned("load", &p.load, loads)},
		others:  []tunable[tune.Dimension]{tuned("sizing", &p.sizing, sizings)},
	}
}

func (p *schedulePolicy) resolve(c *Common, env Env) {
	if p.lead == Unset {
		p.lead = math.Ceil(min(env.ColdStart, units.Day))
	}
	if p.entries == nil {
		p.entries = p.fit(*c, p.hourlyDemand(env))
		p.fitted = true
	}
}

func (p *schedulePolicy) periodFor(env Env) float64 {
	switch {
	case p.period != Unset:
		return p.period
	case env.Span >= minWeeklySpan:
		return units.Week
	}
	return units.Day
}

// hourlyDemand returns the demand of each hour of a day, or of a week from Sunday.
func (p *schedulePolicy) hourlyDemand(env Env) []float64 {
	hours := make([]float64, int(p.periodFor(env)/units.Hour))
	hourOf := func(minute int) int {
		at := env.At((float64(minute) + 0.5) * units.Minute).In(p.zone)
		return (24*int(at.Weekday()) + at.Hour()) % len(hours)
	}
	minutesSeen, highest := make([]float64, len(hours)), 0.0
	for from, to := 0, 0; from < len(env.Demand); from = to {
		hour := hourOf(from)
		for to < len(env.Demand) && hourOf(to) == hour {
			to++
		}
		minutes := env.Demand[from:to]
		minutesSeen[hour] += float64(len(minutes))
		switch p.sizing {
		case byMean:
			hours[hour] += (mean(minutes) - hours[hour]) * float64(len(minutes)) / minutesSeen[hour]
		case byBusiestHour:
			hours[hour] = max(hours[hour], mean(minutes))
		case byBusiestTenMinutes:
			for ten := range slices.Chunk(minutes, 10) {
				hours[hour] = max(hours[hour], mean(ten))
			}
		}
		highest = max(highest, hours[hour])
	}
	// An hour that the trace never shows gets the fleet of the busiest that it does.
	for hour, seen := range minutesSeen {
		if seen == 0 {
			hours[hour] = highest
		}
	}
	return hours
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// fit gives each hour the replicas for its demand, and lists the changes.
func (p *schedulePolicy) fit(c Common, hours []float64) (entries []calendar.Entry) {
	replicas := each(hours, func(demand float64) int { return c.clamp(replicasFor(demand, p.load)) })
	before := replicas[len(replicas)-1]
	for hour, own := range replicas {
		e := calendar.Entry{Days: calendar.EveryDay, Minute: hour % 24 * 60, Replicas: own}
		if len(hours) > 24 {
			e.Days = 1 << (hour / 24)
		}
		if own != before {
			entries = append(entries, e)
		}
		before = own
	}
	if entries == nil {
		return []calendar.Entry{{Days: calendar.EveryDay, Replicas: replicas[0]}}
	}
	return entries
}

func (p *schedulePolicy) controller(c Common, env Env) autoscale.Strategy {
	var steps autoscale.Schedule
	for _, step := range env.Weekly(p.entries, p.zone, p.lead) {
		steps = steps.Then(step.At, c.clamp(step.Replicas))
	}
	return steps.Ahead(p.lead)
}

func (*schedulePolicy) traits(Common) Traits { return Traits{WakesAtZero: true} }

// extremes is the fewest and the most replicas that it asks for.
func (p *schedulePolicy) extremes(c Common) (fewest, most int) {
	counts := each(p.entries, func(e calendar.Entry) int { return max(e.Replicas, c.Min) })
	return slices.Min(counts), slices.Max(counts)
}

func (p *schedulePolicy) summary(c Common) []string {
	fewest, most := p.extremes(c)
	parts := []string{
		fmt.Sprintf("%d to %d replicas by the clock", fewest, most),
		"lead " + units.Duration(p.lead),
	}
	if p.fitted {
		parts = append(parts, "fitted to this trace")
	}
	return parts
}

func (p *schedulePolicy) caveats(_ Common, env Env) (all diag.List) {
	switch repeated := 2 * p.periodFor(env); {
	case p.entries != nil:
	case env.Span >= repeated:
		all.Warnf(diag.FittedToTrace, "has a schedule fitted to this trace, and will do worse on any other.")
	default:
		all.Warnf(diag.FittedToTrace, "has a schedule fitted to a trace that does not repeat it, so it knows each "+
			"spike in advance. Use %s of traffic or more.", units.Duration(repeated))
	}
	return append(all, clockCaveats(p.zone, env)...)
}
