package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/measure/live"
	"github.com/surgeplan/surgeplan/internal/measure/probe"
	"github.com/surgeplan/surgeplan/internal/report"
	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

type calibrateFlags struct {
	server  serverFlags
	out     profileOutput
	probe   probe.Options
	profile calibrate.Options
	suite   bool
	trace   string
	schema  string
	traffic traces.Options

	budget, suiteBudget, startLimit float64
}

func calibrateCommand() *cobra.Command {
	f := &calibrateFlags{budget: 5 * units.Minute, suiteBudget: 10 * units.Minute, startLimit: units.Hour}
	f.probe.Starts = 3
	cmd := &cobra.Command{
		Use:   "calibrate --url URL --gpu NAME --gpus N --out PROFILE.toml",
		Short: "Probe a live engine, and write its profile",
		Long: "Calibrate measures throughput against concurrency and the prefix cache of any " +
			"OpenAI-compatible server,\n" +
			"and with --launch or --wait its cold start. It saves each measurement beside the profile as it is\n" +
			"taken, and the same command resumes an interrupted probe. The API key is read from " +
			defaultKeyVariable + ".",
		Example: "  surgeplan calibrate --url http://127.0.0.1:8000/v1 --gpu h100 --gpus 1 --out vllm.toml\n" +
			"  surgeplan calibrate --url http://127.0.0.1:8000/v1 --gpu h100 --gpus 1 --out vllm.toml " +
			"--launch 'vllm serve Qwen/Qwen3-32B-FP8'",
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.out.addFlags(cmd)
	f.server.addFlags(flags)
	addIdentityFlags(flags, &f.probe.Setup)
	flags.Var(duration(&f.budget), "budget", "the time for the curves")
	flags.BoolVar(&f.probe.Fresh, "fresh", false, "do not resume an interrupted probe")
	flags.StringVar(&f.probe.Launch, "launch", "",
		"a shell command that starts the engine, whose starts are then timed")
	flags.StringVar(&f.probe.Stop, "stop", "", "a shell command that stops it, if ending its processes does not")
	flags.Var(number(&f.probe.Starts, 1, 100), "starts", "how many times to launch it")
	flags.BoolVar(&f.probe.Wait, "wait", false, "time, from now, an engine that something else is starting")
	flags.Var(duration(&f.startLimit), "start-timeout", "the time for each start")
	flags.BoolVar(&f.suite, "suite", false,
		"also run six workloads and three Poisson shapes, for a table and a heat map")
	flags.Var(duration(&f.suiteBudget), "suite-budget", "the time for the suite")
	flags.StringVar(&f.schema, "json-schema", "",
		"a file with a JSON schema, to also measure the overhead of constrained decoding in a quarter more time")
	addProfileFlags(cmd, &f.probe.Setup, &f.profile)
	flags.StringVar(&f.trace, "trace", "", "the traffic that the profile is for, whose lengths are then probed")
	addTraceReadingFlags(flags, &f.traffic)
	flags.Lookup("input-tokens").Usage = "the usual prompt's length, without --trace or for one that has no lengths"
	return cmd
}

// lengths are those of the trace, or else those that the flags give.
func (f *calibrateFlags) lengths(cmd *cobra.Command) (probe.Lengths, error) {
	if f.trace == "" {
		return probe.Lengths{Input: probe.Fixed(f.traffic.Input.Mean), Output: probe.Fixed(f.traffic.Output.Mean)}, nil
	}
	lengths, warnings, err := probe.ReadLengths(f.trace, f.traffic)
	for _, warning := range warnings.Messages() {
		cmd.PrintErrln("Warning:", warning)
	}
	return lengths, err
}

func (f *calibrateFlags) run(cmd *cobra.Command, _ []string) error {
	o := &f.probe
	switch {
	case o.Launch != "" && o.Wait:
		return badArgument("--launch starts the engine and --wait lets something else do so; give one of them")
	case o.Launch == "" && o.Stop != "":
		return badArgument("--stop is for an engine that --launch started; give both")
	}
	client, err := f.server.client(cmd.Context(), o.Setup.Model)
	if err != nil {
		return err
	}
	if o.Lengths, err = f.lengths(cmd); err != nil {
		return err
	}
	if f.schema != "" {
		if o.Schema, err = live.ReadSchema(f.schema); err != nil {
			return err
		}
	}
	o.Caps = f.server.caps()
	o.Budget = units.ToDuration(f.budget)
	o.StartLimit = units.ToDuration(f.startLimit)
	if f.suite {
		o.SuiteBudget = units.ToDuration(f.suiteBudget)
	}
	if f.server.dryRun {
		steps, seconds := o.Steps()
		return f.server.printDryRun(cmd, seconds, o.Tokens, steps...)
	}
	o.Journal = strings.TrimSuffix(f.out.path, filepath.Ext(f.out.path)) + ".measurements.jsonl"
	o.Say = func(format string, args ...any) { cmd.PrintErrf(format+"\n", args...) }
	if o.Setup.GPU == "" || o.Setup.GPUs == 0 {
		o.Say("A plan needs --gpu and --gpus for its costs. "+
			"To add them later without a new probe, pass them to `surgeplan fit %s`.", o.Journal)
	}
	journal, err := probe.Run(cmd.Context(), client, *o)
	if _, statErr := os.Stat(o.Journal); errors.Is(err, context.Canceled) && statErr == nil {
		return fmt.Errorf("interrupted; what was measured is in %s, and the same command resumes", o.Journal)
	}
	if err != nil {
		return err
	}
	measurements, err := calibrate.Read([]string{o.Journal}, calibrate.Given{})
	if err != nil {
		return err
	}
	profile, err := calibrate.Fit(cmd.Context(), measurements, f.profile)
	if err != nil {
		return fmt.Errorf("%w\nThe measurements are in %s, which `surgeplan fit` reads", err, o.Journal)
	}
	made := results.Calibration{Profile: profile, Probe: journal}
	images, err := report.ChartFiles(cmd.Context(), charts.Suite(made, load.Stem(f.out.path))...)
	if err != nil {
		return err
	}
	if len(images) > 0 {
		defer cmd.PrintErrf("Wrote the heat map beside it, as %s and %s\n", images[0].Name, images[1].Name)
	}
	return f.out.save(cmd, made, []string{o.Journal, f.profile.Config, f.trace, f.schema}, images...)
}
