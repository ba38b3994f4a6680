package main

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/report"
	"github.com/surgeplan/surgeplan/internal/report/outdir"
	"github.com/surgeplan/surgeplan/internal/report/text"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/search"
	"github.com/surgeplan/surgeplan/internal/units"
)

// searchScenario names the winner's scenario. Its first line tells it from one that the user wrote.
const (
	searchScenario     = "scenario.toml"
	searchScenarioHead = "# Written by surgeplan search. The next search into this folder replaces it.\n"
)

var searchFlagGroups = []flagGroup{
	{"What to try", "gpu engine gpus precision kv-bits profile checkpoint split transfer-base transfer-rate"},
	{"The traffic and the SLO", "trace ttft tpot attainment confidence bursts-from manifest resource signal"},
	{"The run and its output", "out all json set quick contenders exhaustive jobs help"},
	planFlagGroups[2],
	{"If the traffic file is misread", ""},
}

type searchFlags struct {
	question search.Question
	options  search.Options
	prices   []string // as overrides
	out      string
	all      bool
}

func searchCommand() *cobra.Command {
	f := &searchFlags{options: search.Options{Contenders: search.DefaultContenders}}
	cmd := &cobra.Command{
		Use:   "search config.json --gpu NAME --trace FILE",
		Short: "Find the cheapest engine, GPU, precision and batch limits for a model",
		Long: "Search estimates each way to build a replica of a model, tunes a strategy for those that could win,\n" +
			"and ranks them by annual cost at the same SLO. It takes a Hugging Face config.json, or the name of a\n" +
			"well-known model. A lower precision than the checkpoint's is tried only if you allow it.",
		Example: "  surgeplan search config.json --gpu h100 --gpu h200 --trace requests.csv --out found\n" +
			"  surgeplan search Qwen/Qwen3-32B --gpu h100=2.50 --gpu l40s=1.10 --precision fp8 --rate 5 --preset chat",
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	flags, q := cmd.Flags(), &f.question
	flags.SortFlags = false
	flags.Var(&flagValue{kind: "NAME[=PRICE]", set: f.addGPU}, "gpu",
		"a GPU to try, with its price for an hour on demand; repeat it for each")
	flags.StringSliceVar(&q.Engines, "engine", nil,
		"an engine to try; repeat it for each (default "+strings.Join(search.Engines, ",")+")")
	flags.Var(&flagValue{kind: "numbers", set: f.addSizes}, "gpus", "GPUs in one replica to try (default 1,2,4,8)")
	flags.StringSliceVar(&q.Precisions, "precision", nil,
		"allow weights in this precision too, such as fp8, fp4 or awq; it may repeat")
	flags.Var(parsed(&q.KVBits, "number", parseKVBits), "kv-bits", "8 allows an 8-bit KV cache too")
	flags.StringVar(&q.Checkpoint, "checkpoint", "", "the model's Hugging Face name or folder, for launch commands")
	flags.VarPF(parsed(&f.options.Split, "bool", parseOptionalBool), "split", "",
		"tune separate prefill and decode pools in full, not only as fixed fleets; false tries none",
	).NoOptDefVal = "true"
	addLinkFlags(flags, &q.Transfer)
	flags.StringVar(&f.out, "out", "", "a folder for the chart, the winner's scenario, the profiles and search.json")
	flags.Bool("json", false, jsonUsage)
	flags.BoolVar(&f.all, "all", false, "show every shape that was ruled out, warning and assumption")
	flags.StringArrayVar(&q.Overrides, "set", nil, "change a scenario key, such as price.h100.reserved=1.75")
	flags.BoolVar(&f.options.Quick, "quick", false, "estimate even the winner's plan, as plan --quick does")
	flags.Var(number(&f.options.Contenders, 1, 1000), "contenders", "the most shapes to tune because they could win")
	flags.BoolVar(&f.options.Exhaustive, "exhaustive", false, "tune every shape in full, however long that takes")
	flags.Var(number(&f.options.Jobs, 1, maxJobs), "jobs", "replays to run at once (default: one for each core)")
	flags.AddFlagSet(starterFlags(&q.Starter))
	flags.Lookup("profile").Usage = "a measured profile of the model, to take the place of an estimate; it may repeat"
	addConfidenceFlag(flags, &q.Starter.Confidence)
	groupFlags(cmd, searchFlagGroups)
	return cmd
}

func (f *searchFlags) addGPU(list string) error {
	for given := range strings.SplitSeq(list, ",") {
		name, price, priced := strings.Cut(given, "=")
		gpu, err := search.GPUName(name)
		if err != nil {
			return err
		}
		f.question.GPUs = append(f.question.GPUs, gpu)
		if !priced {
			continue
		}
		var hourly float64
		if number(&hourly, 1e-6, 1e8).Set(price) != nil {
			return errors.New("write the price as a plain number above zero, such as h100=2.50")
		}
		f.prices = append(f.prices, "price."+gpu+".on_demand="+units.Plain(hourly))
	}
	return nil
}

func (f *searchFlags) addSizes(list string) error {
	for given := range strings.SplitSeq(list, ",") {
		var size int
		if err := number(&size, 1, 1024).Set(given); err != nil {
			return err
		}
		f.question.Sizes = append(f.question.Sizes, size)
	}
	return nil
}

func parseKVBits(given string) (float64, error) {
	if bits, ok := map[string]float64{"8": 8, "16": 16}[given]; ok {
		return bits, nil
	}
	return 0, errors.New("use 8 or 16")
}

func (f *searchFlags) run(cmd *cobra.Command, args []string) error {
	if !f.question.Starter.HasTraffic() {
		return badArgument("the search needs traffic; give --trace FILE, or describe it as --rate 5 --preset chat")
	}
	if err := f.checkFolder(); err != nil {
		return err
	}
	f.question.Config = args[0]
	f.question.Overrides = append(f.prices, f.question.Overrides...)
	f.options.Jobs = cmp.Or(f.options.Jobs, runtime.GOMAXPROCS(0))
	erase := func() {}
	f.options.Stage = func(doing string) (show func(float64)) {
		erase()
		cmd.PrintErrln(doing + " ...")
		show, erase = progressBar(cmd.ErrOrStderr())
		return show
	}
	found, err := search.Run(cmd.Context(), f.question, f.options)
	erase()
	if err != nil {
		return err
	}
	if err := f.write(cmd, found); err != nil {
		return err
	}
	cmd.PrintErrln()
	return printAnswer(cmd, found, text.Search(found.Search, f.all))
}

// checkFolder finds out before the search whether its outputs can be written, and would replace no one's scenario.
func (f *searchFlags) checkFolder() error {
	if f.out == "" {
		return nil
	}
	path := filepath.Join(f.out, searchScenario)
	if old, err := os.ReadFile(path); err == nil && !bytes.HasPrefix(old, []byte(searchScenarioHead)) {
		return diag.At(path, 0).Errorf(diag.OutputUnwritable,
			"no search wrote this scenario, so it will not be replaced; move it, or choose another --out")
	}
	return outdir.Check(f.out)
}

func (f *searchFlags) write(cmd *cobra.Command, found *search.Search) error {
	winner := found.Winner()
	if f.out == "" {
		if winner != nil {
			cmd.PrintErrln("Add --out FOLDER to get the chart, and the winner's scenario for plan.")
		}
		return nil
	}
	files, err := report.SearchFiles(cmd.Context(), found.Search)
	if err != nil {
		return err
	}
	for _, d := range found.Deployments {
		for _, pool := range d.Pools {
			files = append(files, outdir.File{Name: search.ProfilePath(pool.Name), Data: pool.Profile.TOML()})
		}
		if !d.Split {
			files = append(files, outdir.File{Name: search.ProfilePath(d.Name), Data: d.Profile().TOML()})
		}
	}
	done := "Wrote search.json to " + f.out + ". There is no winner, so any chart or scenario there is an old one."
	if winner != nil {
		scenario, err := found.Scenario(f.out)
		if err != nil {
			return err
		}
		files = append(files, outdir.File{Name: searchScenario, Data: append([]byte(searchScenarioHead), scenario...)})
		next := results.Command{{"surgeplan", "plan", filepath.Join(f.out, searchScenario)}}
		if f.options.Quick {
			next = append(next, []string{"--quick"})
		}
		done = "Wrote the chart, the profiles and search.json to " + f.out + ". For the full plan, run: " +
			next.String()
	}
	if err := outdir.Write(f.out, files, found.Inputs); err != nil {
		return err
	}
	cmd.PrintErrln(done)
	return nil
}
