package load

import (
	"cmp"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/labels"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/traces"
)

var anyScale = tomlfile.Positive(scenario.MaxScale)

// readTraffic reads where a workload's requests come from. It returns a name that would suit it, and any mix.
func (r *reader) readTraffic(t *tomlfile.Table, traffic *scenario.Traffic) (name string, mix []mixEntry) {
	*traffic = scenario.Traffic{Mix: t.Has("mix"), Scale: 1, Unchecked: r.document.trafficOnly, Position: t.Position}
	if !traffic.Mix {
		return r.readPart(t, traffic, labels.Rule{}), nil
	}
	traffic.Scale = t.Float("scale", 1, anyScale)
	shared := r.readLabels(t, labels.Rule{})
	for _, part := range t.Tables("mix") {
		mix = append(mix, mixEntry{Table: part, name: r.readPart(part, traffic, shared)})
	}
	if traffic.Parts == nil {
		t.Fail("mix", "is empty; add [[workload.mix]] tables, each with a trace or generate")
	}
	return "mix", mix
}

// readPart adds a log, a series or generated traffic, and returns a name that would suit it.
// Its own labels lie over those that its mix shares.
func (r *reader) readPart(t *tomlfile.Table, traffic *scenario.Traffic, shared labels.Rule) (name string) {
	if t.Has("trace") == t.Has("generate") {
		t.Fail("trace", `give either trace = "requests.csv"%s or generate = { duration = "7d", rate = 10 }%s`,
			diag.Flag("--trace"), diag.Flag("--rate"))
	}
	preset := applyPreset(t)
	written := t.Strings("trace", 100_000)
	lengthsFrom := t.String("lengths_from", "")
	part := scenario.Part{Options: readOptions(t), Key: "trace", Position: t.Position}
	part.Options.Labels = r.readLabels(t, shared)
	name = "generated"
	if t.Has("generate") {
		shape := readShape(t.Table("generate"))
		part.Key = "generate"
		part.Shape = func(o traces.Options) (*traces.Trace, error) { return traces.Generate(shape, o) }
		name = cmp.Or(preset, name)
		if !t.Has("burstiness") && !t.Has("bursts_from") {
			r.assume("workload.burstiness", "1", "Generated requests arrive independently, as a Poisson process.")
		}
	} else if len(written) > 0 {
		name = Stem(written[0])
	}
	index := len(traffic.Parts)
	traffic.Parts = append(traffic.Parts, part)
	setBursts := r.readBursts(t)
	r.opens = append(r.opens, func() error {
		part, o := &traffic.Parts[index], traffic.Options(index, r.Seed)
		if err := r.files.openPart(part, written, lengthsFrom, o); err != nil {
			return err
		}
		return setBursts(part, o)
	})
	return name
}

func (f *files) openPart(part *scenario.Part, written []string, lengthsFrom string, o traces.Options) (err error) {
	if lengthsFrom != "" {
		part.LengthsFrom, err = f.logWithLengths(f.resolve(lengthsFrom))
		if err != nil {
			return part.Position("lengths_from").Locate(err)
		}
	}
	if part.Shape != nil {
		return nil // it is generated
	}
	var paths []string
	for _, one := range written {
		paths = append(paths, f.expand(one)...)
	}
	opened, err := f.trace(paths, o)
	if err != nil {
		return part.Position("trace").Locate(err)
	}
	part.Shape = opened.Reshape
	return nil
}

func (f *files) logWithLengths(path string) (*traces.Trace, error) {
	log, err := f.trace([]string{path}, traces.Options{})
	if err == nil {
		log, err = log.Reshape(traces.Options{}) // a workload may have opened it with lengths of its own
	}
	if err != nil {
		return nil, err
	}
	if input, output := log.HasLengths(); !input || !output {
		return nil, diag.At(path, 0).Errorf(diag.BadFile,
			"has no token counts to borrow; name a request log that has both")
	}
	return log, nil
}

func readOptions(t *tomlfile.Table) traces.Options {
	o := traces.Options{
		Scale:      t.Float("scale", 1, anyScale),
		Stretch:    t.Float("stretch", 1, tomlfile.Positive(1e6)),
		Repeat:     t.Int("repeat", 1, tomlfile.Between(1, 1e6)),
		Burstiness: t.Float("burstiness", 1, tomlfile.Between(0.01, 10)),
	}
	readContent(t, &o)
	for _, surge := range t.Tables("surges") {
		o.Surges = append(o.Surges, readSurge(surge))
	}
	o.Reading = readReading(t)
	return o
}

func readSurge(t *tomlfile.Table) traces.Surge {
	t.Require("at", `"2d"`)
	t.Require("duration", `"3h"`)
	t.Require("factor", "5")
	return traces.Surge{
		At:       t.Duration("at", 0, anyTime),
		Duration: t.Duration("duration", 1, someTime),
		Factor:   t.Float("factor", 1, tomlfile.Between(1, 1e6)),
	}
}

// readReading reads the keys that say how a file is to be understood.
func readReading(t *tomlfile.Table) traces.Reading {
	reading := traces.Reading{Where: t.Strings("where", 100)}
	for _, s := range reading.Settings() {
		switch {
		case !t.Has(s.Key):
		case s.Choices != nil:
			*s.Value = s.Choices[t.Choice(s.Key, s.Choices...)]
		case s.Key == "from" || s.Key == "to" || strings.HasSuffix(s.Key, "column"):
			*s.Value = t.Text(s.Key)
		default:
			*s.Value = t.String(s.Key, "")
		}
	}
	return reading
}
