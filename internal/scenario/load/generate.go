package load

import (
	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

var tokenCount = tomlfile.Between(1, 1e10)

// applyPreset makes a preset's keys the workload's defaults, and returns its name.
func applyPreset(t *tomlfile.Table) string {
	if !t.Has("preset") {
		return ""
	}
	name := catalog.PresetNames[t.Choice("preset", catalog.PresetNames...)]
	keys := catalog.Preset(name)
	if t.Has("lengths_from") {
		delete(keys, "input_tokens")
		delete(keys, "output_tokens")
	}
	// The daily swing is only for traffic that is generated from one rate.
	generate, _ := t.Raw()["generate"].(map[string]any)
	if daily := keys["daily"]; daily != nil && generate != nil && generate["stages"] == nil {
		keys["generate.daily"] = daily
	}
	delete(keys, "daily")
	for key, value := range keys {
		t.SetDefaults(tomlfile.Default{Key: key, Value: value, Position: diag.At("the preset "+name, 0)})
	}
	return name
}

// readContent reads what the requests hold.
func readContent(t *tomlfile.Table, o *traces.Options) {
	o.Input = readLengths(t, "input_tokens")
	o.Output = readLengths(t, "output_tokens")
	o.LengthSpread = t.Float("length_spread", 0, tomlfile.Between(0, 10))
	o.PrefixTokens = t.Int("prefix_tokens", 0, tomlfile.Between(0, 1e10))
	o.PrefixShare = t.Float("prefix_share", 1, tomlfile.Share)
	o.PrefixCount = t.Int("prefix_count", 1, tomlfile.Between(1, 1e6))
	o.PrefixSkew = t.Float("prefix_skew", 0, tomlfile.Between(0, 10))
	for _, key := range []string{"prefix_share", "prefix_count", "prefix_skew"} {
		if t.Has(key) && !t.Has("prefix_tokens") {
			t.Fail(key, "has no effect alone; add prefix_tokens, the length of the shared prefix")
		}
	}
	if o.Input.Mean > 0 && float64(o.PrefixTokens) > o.Input.Mean {
		t.Fail("prefix_tokens", "%s", diag.Either(
			"is longer than input_tokens, which includes it; raise input_tokens or shorten the prefix",
			"the prompts are shorter than the prefix that they share; lengthen them"))
	}
	if sessions := t.Table("sessions"); t.Has("sessions") {
		sessions.Require("turns", "4")
		o.Sessions.Turns = sessions.Float("turns", 1, tomlfile.Between(1, 1000))
		o.Sessions.Think = sessions.Duration("think", units.Minute, tomlfile.Between(0, units.Day))
	}
}

func readLengths(parent *tomlfile.Table, key string) traces.Lengths {
	if !parent.IsTable(key) {
		return traces.Lengths{Mean: float64(parent.Int(key, 0, tokenCount))}
	}
	t := parent.Table(key)
	t.Require("mean", "1000")
	l := traces.Lengths{
		Mean:   t.Float("mean", 1, tokenCount),
		SD:     t.Float("sd", 0, tomlfile.Between(0, 1e10)),
		Normal: t.Choice("distribution", "lognormal", "normal") == 1,
		Min:    t.Int("min", 0, tokenCount),
		Max:    t.Int("max", 0, tokenCount),
	}
	if l.Mean < float64(l.Min) || l.Max > 0 && l.Mean > float64(l.Max) {
		t.Fail("mean", "is outside min and max; put it between them")
	}
	return l
}

func readShape(t *tomlfile.Table) traces.Shape {
	var s traces.Shape
	s.Rate = t.Float("rate", 0, tomlfile.Positive(1e9))
	s.Daily = t.Float("daily", 0, tomlfile.Share)
	peakHour := t.Float("peak_hour", traces.BusiestHour/units.Hour, tomlfile.Between(0, 24))
	s.DailyShift = peakHour*units.Hour - traces.BusiestHour
	s.WeekendDrop = t.Float("weekend_drop", 0, tomlfile.Share)
	s.SpikesPerDay = t.Float("spikes_per_day", 0, tomlfile.Between(0, 1440))
	s.SpikeDuration = t.Duration("spike_duration", 30*units.Minute, tomlfile.Between(1, units.Week))
	s.SpikeFactor = t.Float("spike_factor", 3, tomlfile.Between(1, 1e6))
	for _, own := range t.Tables("stages") {
		stage := readStage(own)
		s.Stages = append(s.Stages, stage)
		s.Duration += stage.Duration
	}
	if s.Stages == nil {
		t.Require("rate", "10")
		s.Duration = units.Week
	}
	s.Duration = t.Duration("duration", s.Duration, someTime)
	if t.Has("spike_duration") || t.Has("spike_factor") {
		t.Require("spikes_per_day", "2")
	}
	return s
}

func readStage(t *tomlfile.Table) traces.Stage {
	t.Require("duration", `"10m"`)
	t.Require("rate", "10")
	return traces.Stage{
		Duration: t.Duration("duration", 1, tomlfile.Between(1, units.Longest)),
		Rate:     t.Float("rate", 0, tomlfile.Between(0, 1e9)),
		Ramp:     t.Bool("ramp", false),
	}
}
