package main

import (
	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/internal/report"
	"github.com/surgeplan/surgeplan/traces"
)

func traceCommand() *cobra.Command {
	return groupCommand("trace", "Look at traffic files", traceStatsCommand())
}

func traceStatsCommand() *cobra.Command {
	var options traces.Options
	var asJSON bool
	rule := traces.DefaultSpikeRule()
	cmd := &cobra.Command{
		Use:     "stats FILE",
		Short:   "Print a trace's format, volume, ideal prefix hit ratio and spikes",
		Example: "  surgeplan trace stats requests.csv.gz\n  surgeplan trace stats hourly.csv --column api --series count --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			trace, err := traces.Open(args[0], options)
			if err != nil {
				return err
			}
			stats, err := report.TraceStats(cmd.Context(), trace, rule)
			if err != nil {
				return err
			}
			return printAnswer(cmd, stats, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&asJSON, "json", false, "print one JSON document")
	addReadingFlags(flags, &options.Reading)
	flags.Var(duration(&rule.Bin), "spike-bin", "the bins in which arrivals are counted")
	flags.Var(duration(&rule.Window), "spike-window", "the window whose median is the baseline")
	flags.Var(number(&rule.Factor, 1.01, 1000), "spike-factor", "how many times the baseline a spike's bins pass")
	flags.Var(number(&rule.Gap, 0, 1000), "spike-gap", "the quiet bins that a spike may hold in a row")
	flags.Var(number(&rule.Significance, 0, 1e9), "spike-significance", "the log-likelihood ratio that a spike passes")
	return cmd
}
