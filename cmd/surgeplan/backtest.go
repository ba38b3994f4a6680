package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/internal/actuals"
	"github.com/surgeplan/surgeplan/internal/report"
	"github.com/surgeplan/surgeplan/internal/report/text"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/traces"
)

type backtestFlags struct {
	scenarioFlags
	choice                scenario.Choice
	observed, column, out string
	series                actuals.Observed
}

func backtestCommand() *cobra.Command {
	f := &backtestFlags{}
	cmd := &cobra.Command{
		Use:   "backtest [SCENARIO.toml] --observed FILE",
		Short: "Replay past traffic under the autoscaler that ran, and compare with the replicas observed",
		Example: "  surgeplan backtest --trace week.csv --profile vllm.toml --manifest hpa.yaml " +
			"--observed replicas.csv --out backtest\n" +
			"  surgeplan backtest scenario.toml --strategy current --observed replicas.csv",
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.observed, "observed", "", "a series of replica counts, such as timestamp,replicas (required)")
	flags.StringVar(&f.column, "observed-column", "", "the column that holds them, where there are several")
	flags.BoolVar(&f.series.ReadyOnly, "ready", false, "they count only ready replicas, and not all that exist")
	flags.StringVar(&f.out, "out", "", "a folder for the chart, its data and the JSON")
	flags.Bool("json", false, jsonUsage)
	addChoiceFlags(flags, &f.choice)
	f.add(flags)
	return cmd
}

func (f *backtestFlags) readObserved() (*traces.Trace, error) {
	given := func(flag string) string { return f.flags.Lookup(flag).Value.String() }
	return traces.Open(f.observed, traces.Options{Reading: asReplicas(traces.Reading{
		Column: f.column, DateOrder: given("date-order"), Decimal: given("decimal"), TimeZone: given("time-zone"),
	})})
}

func (f *backtestFlags) run(cmd *cobra.Command, args []string) error {
	if f.observed == "" || len(args) == 0 && f.starter.Manifest == "" {
		return badArgument("a backtest needs --observed FILE, and a scenario or else --trace, --profile and --manifest")
	}
	if len(args) == 0 {
		f.choice.Strategy = cmp.Or(f.choice.Strategy, load.Current)
	}
	s, err := f.scenario(args)
	if err != nil {
		return err
	}
	f.series.Replicas, err = f.readObserved()
	if err != nil {
		return err
	}
	chosen, err := s.With(scenario.Only(f.choice))
	if err != nil {
		return err
	}
	options, clearProgress := f.options(cmd)
	b, err := actuals.Backtest(cmd.Context(), chosen, f.series, options)
	clearProgress()
	if err != nil {
		return err
	}
	if err := writeFolder(cmd, f.out, append(s.Files(), f.observed), b, report.BacktestFiles); err != nil {
		return err
	}
	return printAnswer(cmd, b, text.Backtest(b))
}
