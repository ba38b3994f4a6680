package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/measure/probe"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// replayFlags is validate's flags for a live engine.
type replayFlags struct {
	serverFlags
	trace   string
	options traces.Options
	seconds float64
}

func (f *replayFlags) addFlags(flags *pflag.FlagSet) {
	f.serverFlags.addFlags(flags)
	f.seconds = 10 * units.Minute
	flags.StringVar(&f.trace, "trace", "", "the traffic to send to --url")
	flags.Var(duration(&f.seconds), "duration", "how much of the trace to send")
	flags.Var(number(&f.options.Scale, 1e-9, 1e6), "scale", "multiplies the trace's volume")
	flags.Var(number(&f.options.Stretch, 1e-6, 1e6), "stretch", "multiplies its timestamps")
	addTraceReadingFlags(flags, &f.options)
}

// addTraceReadingFlags adds the flags for reading a trace, but for any that the command has of its own, as --model.
func addTraceReadingFlags(flags *pflag.FlagSet, o *traces.Options) {
	flags.Var(number(&o.Input.Mean, 1, 1e7), "input-tokens", "the length of each prompt, for a trace without lengths")
	flags.Var(number(&o.Output.Mean, 1, 1e7), "output-tokens", "the length of each output, likewise")
	reading := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, s := range o.Reading.Settings() {
		reading.StringVar(s.Value, flagName(s.Key), "", usageOf(s))
	}
	flags.AddFlagSet(reading)
}

// run returns no measurements after a dry run.
func (f *replayFlags) run(cmd *cobra.Command, model string) (*calibrate.Measurements, error) {
	if f.URL == "" || f.trace == "" {
		return nil, badArgument("--url and --trace go together; give both")
	}
	client, err := f.client(cmd.Context(), model)
	if err != nil {
		return nil, err
	}
	f.options.Reading.Decimal = cmd.Flag("decimal").Value.String()
	excerpt, err := probe.ReadExcerpt(f.trace, f.options, f.seconds)
	if err != nil {
		return nil, err
	}
	limit := excerpt.TimeLimit(f.stall)
	if f.dryRun {
		return nil, f.printDryRun(cmd, limit, excerpt.Tokens, "Send "+excerpt.String()+", each at its own time.")
	}
	if excerpt.Tokens > f.caps().Tokens {
		return nil, diag.At(f.trace, 0).Errorf(diag.BadFile, "sending it takes %s tokens; "+
			"lower --duration or --scale, or raise --max-tokens", units.Count(excerpt.Tokens))
	}
	cmd.PrintErrln("Sending", excerpt)
	m, err := probe.Replay(cmd.Context(), client, excerpt.Requests, f.caps(), units.ToDuration(limit))
	if err == nil && !excerpt.Whole {
		m.Warnings = append(m.Warnings,
			"Only the trace's first "+excerpt.String()+" were sent; raise --duration for more.")
	}
	return m, err
}
