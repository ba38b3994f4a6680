package main

import (
	"io"
	"os"
	"runtime"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/surgeplan/surgeplan/internal/badinput"
	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/outdir"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/report"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

type planFlags struct {
	starter      scenario.Starter
	starterFlags *pflag.FlagSet
	overrides    []string
	out          string
	jobs         int
	json, all    bool
}

func planCommand() *cobra.Command {
	f := &planFlags{}
	cmd := &cobra.Command{
		Use:   "plan [SCENARIO.toml]",
		Short: "Tune every engine and strategy to the SLO, and rank them by annual cost",
		Long: "Plan replays each workload through each engine and strategy. A sizing knob that is left out is\n" +
			"tuned to the cheapest value that meets the SLO. With no arguments it plans a built-in example.",
		Example: "  surgeplan plan --out results\n" +
			"  surgeplan plan scenario.toml --set engine.vllm.cold_start=30s\n" +
			"  surgeplan plan --trace requests.csv --profile llama-70b-fp8-2xh200-vllm",
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.out, "out", "", "a folder for results.json, CSVs and charts")
	flags.BoolVar(&f.json, "json", false, "print results.json and nothing else")
	flags.BoolVar(&f.all, "all", false, "show every row and breakeven, not only the best")
	flags.StringArrayVar(&f.overrides, "set", nil, "change a scenario key for this run, as key=value")
	flags.Var(number(&f.jobs, 1, 4096), "jobs", "replays to run at once (default: one for each core)")
	f.starterFlags = starterFlags(&f.starter)
	flags.AddFlagSet(f.starterFlags)
	return cmd
}

func (f *planFlags) scenario(args []string) (*scenario.Scenario, error) {
	given := ""
	f.starterFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && given == "" {
			given = flag.Name
		}
	})
	switch {
	case len(args) == 1 && given != "":
		return nil, badinput.New("--%s is for a run without a scenario; edit %s, or use --set such as --set slo.ttft=1s", given, args[0])
	case len(args) == 1:
		return scenario.Load(args[0], f.overrides)
	case given == "":
		return scenario.Parse("the built-in example", catalog.Example, f.overrides)
	case f.starter.Trace == "":
		return nil, badinput.New("--%s needs --trace FILE; to change the example, use --set such as --set slo.ttft=1s", given)
	case len(f.starter.Profiles) == 0:
		return nil, badinput.New("--trace needs a --profile: a file, or a built-in one such as %s", catalog.ExampleProfiles[0])
	}
	return f.starter.Scenario(f.overrides)
}

func (f *planFlags) run(cmd *cobra.Command, args []string) error {
	s, err := f.scenario(args)
	if err != nil {
		return err
	}
	if f.out != "" {
		if err := outdir.Check(f.out); err != nil {
			return err
		}
	}
	if f.jobs == 0 {
		f.jobs = runtime.GOMAXPROCS(0)
	}
	progress, clearProgress := progressBar(cmd.ErrOrStderr())
	p, err := plan.Run(cmd.Context(), s, plan.Options{Jobs: f.jobs, Progress: progress})
	clearProgress()
	if err != nil {
		return err
	}
	if f.out != "" {
		files, err := report.Files(cmd.Context(), p, f.jobs)
		if err != nil {
			return err
		}
		if err := outdir.Replace(f.out, files, s.Files); err != nil {
			return err
		}
		defer cmd.PrintErrf("\nWrote results.json, CSVs and charts to %s\n", f.out)
	}
	return printAnswer(cmd, report.Plan{Plan: p, All: f.all}, f.json)
}

// progressBar draws only on a terminal, so that logs and pipes stay clean.
func progressBar(stderr io.Writer) (show func(done float64), erase func()) {
	file, ok := stderr.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return nil, func() {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps+1,
		progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription("Tuning and replaying"),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetPredictTime(false), progressbar.OptionClearOnFinish(),
	)
	// A bar that cannot be drawn is no reason to stop a plan.
	return func(done float64) { _ = bar.Set(int(done * steps)) }, func() { _ = bar.Finish() }
}
