package main

import (
	"cmp"
	"io"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/units"
)

const maxJobs = 4096

// scenarioFlags are shared by the commands that plan a scenario, from its file or from flags.
type scenarioFlags struct {
	flags        *pflag.FlagSet
	starter      load.Starter
	starterFlags *pflag.FlagSet
	overrides    []string
	jobs         int
	margin       float64
	confidence   *float64
	quick        bool
}

func (f *scenarioFlags) add(flags *pflag.FlagSet) {
	f.flags = flags
	flags.SortFlags = false
	flags.StringArrayVar(&f.overrides, "set", nil, "change a scenario key for this run, as key=value")
	addConfidenceFlag(flags, &f.confidence)
	flags.Var(number(&f.margin, 0, 4), "margin", "tune for this share of extra traffic, such as 0.2")
	flags.BoolVar(&f.quick, "quick", false, "estimate, in a time that does not grow with the number of requests")
	flags.Var(number(&f.jobs, 1, maxJobs), "jobs", "replays to run at once (default: one for each core)")
	f.starterFlags = starterFlags(&f.starter)
	flags.AddFlagSet(f.starterFlags)
}

func addChoiceFlags(flags *pflag.FlagSet, c *scenario.Choice) {
	flags.StringVar(&c.Workload, "workload", "", "the workload's name, where there are several")
	flags.StringVar(&c.Engine, "engine", "", "the engine's name, where there are several")
	flags.StringVar(&c.Strategy, "strategy", "", "the strategy's name, where there are several")
}

// settingFor is an example of --set, which stands in for the flag where it can.
func settingFor(flag string) string {
	examples := map[string]string{
		"tpot": "slo.tpot=40ms", "attainment": "slo.attainment=0.95", "scale": "'workload.*.scale=2'",
	}
	return cmp.Or(examples[flag], "slo.ttft=1s")
}

// options returns how to run a plan, and the function that clears its progress bar.
func (f *scenarioFlags) options(cmd *cobra.Command) (plan.Options, func()) {
	f.jobs = cmp.Or(f.jobs, runtime.GOMAXPROCS(0))
	progress, erase := progressBar(cmd.ErrOrStderr())
	return plan.Options{Jobs: f.jobs, Progress: progress, Quick: f.quick}, erase
}

// announce says how long some plans of a scenario will take, if that is long.
func (f *scenarioFlags) announce(cmd *cobra.Command, s *scenario.Spec, plans int) {
	if f.quick {
		return
	}
	cores := min(cmp.Or(f.jobs, math.MaxInt), runtime.GOMAXPROCS(0))
	minutes := plan.Duration(s, plans, cores) / units.Minute
	if minutes >= 1 {
		cmd.PrintErrf("This will take about %s on %s. For an estimate much sooner, stop it and add --quick.\n",
			units.Duration(units.Round(minutes, 1)*units.Minute), units.Plural(cores, "core"))
	}
}

func (f *scenarioFlags) scenario(args []string) (*load.Scenario, error) {
	if f.flags.Changed("margin") {
		f.overrides = append(f.overrides, "margin="+units.Plain(f.margin))
	}
	if f.confidence != nil {
		f.overrides = append(f.overrides, "confidence="+units.Plain(*f.confidence))
	}
	given := "" // the first of the flags that describe a scenario
	f.starterFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && given == "" {
			given = flag.Name
		}
	})
	switch {
	case len(args) == 1 && given != "":
		return nil, badArgument("--%s is for a run without a scenario; "+
			"edit %s, or use --set such as --set %s", given, args[0], settingFor(given))
	case len(args) == 1:
		return load.File(args[0], f.overrides)
	case given == "":
		return load.Example(f.overrides)
	case !f.starter.HasTraffic():
		return nil, badArgument("--%s needs --trace FILE or --rate; "+
			"to change the example, use --set such as --set %s", given, settingFor(given))
	case len(f.starter.Profiles) == 0:
		return nil, badArgument("the traffic needs a --profile: a file, or a built-in one such as %s",
			catalog.ExampleProfiles[0])
	}
	return f.starter.Load(f.overrides)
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
