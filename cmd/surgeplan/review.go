package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/internal/report"
	"github.com/surgeplan/surgeplan/internal/report/document"
	"github.com/surgeplan/surgeplan/internal/report/outdir"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/report/text"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/review"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/traces"
)

type reviewFlags struct {
	review.Request
	overrides   []string
	out         string
	onPlan      bool
	maxVariance float64
}

var reviewFlagGroups = []flagGroup{
	{"Common flags", "plan trace observed bill month out json set set-actual jobs help"},
	{"For a monthly job", "require-on-plan max-variance"},
	{"If the bill or the replicas are misread", ""},
}

func reviewCommand() *cobra.Command {
	f := &reviewFlags{}
	cmd := &cobra.Command{
		Use:   "review SCENARIO.toml --plan results.json --trace FILE",
		Short: "Set a stored plan against what happened, and say whether to plan again",
		Long: "Review replays the plan's settings on the actual traffic. It splits the actual cost less the planned\n" +
			"one into volume, shape of traffic, price and unexplained.",
		Example: "  surgeplan review scenario.toml --plan approved/results.json --trace march.csv --bill focus.csv\n" +
			"  surgeplan review scenario.toml --plan approved --trace chat=chat.csv --trace code=code.csv " +
			"--require-on-plan",
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Plan, "plan", "", "the plan's results.json, or its folder (required)")
	flags.StringArrayVar(&f.Actual.Traces, "trace", nil,
		"the actual traffic, as FILE or WORKLOAD=FILE; repeat it for each (required)")
	flags.StringArrayVar(&f.Observed, "observed", nil,
		"a series of the replicas that ran, as FILE or WORKLOAD=FILE; repeat it for each")
	flags.StringArrayVar(&f.Bills, "bill", nil, "the bill, as FOCUS or plain CSV; repeat it for each of its files")
	flags.Var(number(&f.Month, 1, 1200), "month",
		"the month of the plan to compare with (default: by forecast.start, or else 1)")
	flags.StringVar(&f.out, "out", "", "a folder for the report, the waterfall, its data and review.json")
	flags.Bool("json", false, jsonUsage)
	flags.StringArrayVar(&f.overrides, "set", nil, "change a scenario key, such as a price, as key=value")
	flags.StringArrayVar(&f.Actual.Overrides, "set-actual", nil,
		"the same for the actual traffic alone, as in workload.chat.scale=10")
	flags.Var(number(&f.Jobs, 1, maxJobs), "jobs", "replays to run at once (default: one for each core)")
	flags.BoolVar(&f.onPlan, "require-on-plan", false, "exit 3 if the review says to plan again")
	flags.Var(number(&f.maxVariance, 0, 100), "max-variance",
		"exit 3 if the actual cost is further from the planned one than this share of it, such as 0.1")
	flags.StringArrayVar(&f.Bill.Where, "bill-where", nil,
		"keep only the bill's rows with COLUMN=VALUE, COLUMN!=VALUE or Tags.KEY=VALUE")
	flags.BoolVar(&f.Bill.All, "bill-all", false,
		"count all of the bill's usage, and not only the rows that name a GPU")
	flags.Var(number(&f.GPUsPerUnit, 1, 1024), "gpus-per-unit",
		"the GPUs of a machine whose hours the bill counts, if it does not say")
	flags.StringVar(&f.Reading.Column, "observed-column", "",
		"the column that holds the replicas, where there are several")
	f.addReading(cmd)
	groupFlags(cmd, reviewFlagGroups)
	return cmd
}

// addReading adds the flags that the bill and the replicas have in common with traffic.
func (f *reviewFlags) addReading(cmd *cobra.Command) {
	for _, s := range f.Reading.Settings() {
		if slices.Contains([]string{"date_order", "decimal"}, s.Key) {
			cmd.Flags().StringVar(s.Value, strings.ReplaceAll(s.Key, "_", "-"), "", usageOf(s))
		}
	}
}

func (f *reviewFlags) run(cmd *cobra.Command, args []string) error {
	if f.Plan == "" || f.Actual.Traces == nil {
		return badArgument("a review needs --plan results.json, and the actual traffic as --trace FILE")
	}
	for _, s := range f.Reading.Settings() {
		if *s.Value != "" && s.Choices != nil && !slices.Contains(s.Choices, *s.Value) {
			return badArgument("--%s is one of: %s", strings.ReplaceAll(s.Key, "_", "-"), strings.Join(s.Choices, ", "))
		}
	}
	if f.out != "" {
		if err := outdir.Check(f.out); err != nil {
			return err
		}
	}
	s, err := load.File(args[0], f.overrides)
	if err != nil {
		return err
	}
	f.Jobs = cmp.Or(f.Jobs, runtime.GOMAXPROCS(0))
	f.Bill.DateOrder, f.Bill.Decimal = f.Reading.DateOrder, f.Reading.Decimal
	f.Reading = asReplicas(f.Reading)
	r, err := review.Run(cmd.Context(), s, f.Request)
	if err != nil {
		return err
	}
	inputs := slices.Concat(s.Files(), f.Bills, f.Observed, []string{f.Plan})
	if err := writeFolder(cmd, f.out, inputs, r, report.ReviewFiles); err != nil {
		return err
	}
	if err := printAnswer(cmd, r, text.Document(document.Review(r))); err != nil {
		return err
	}
	return f.check(cmd, r)
}

// asReplicas reads a series as counts of replicas.
func asReplicas(r traces.Reading) traces.Reading {
	r.Series, r.Zeros, r.ColumnFlag = "rate", "real", "--observed-column"
	return r
}

func (f *reviewFlags) check(cmd *cobra.Command, r *results.Review) error {
	if share := math.Abs(r.Share(r.Difference())); cmd.Flags().Changed("max-variance") && share > f.maxVariance {
		return gateFailure(fmt.Sprintf("Gate failed: the actual cost is %s from the planned one, which is more than "+
			"--max-variance.", phrase.Percent(share)))
	}
	if reasons := r.Reasons(); f.onPlan && reasons != nil {
		return gateFailure("Gate failed: plan again. " + strings.Join(reasons, " "))
	}
	return nil
}
