package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/measure/layout"
	"github.com/surgeplan/surgeplan/internal/measure/startup"
	"github.com/surgeplan/surgeplan/internal/predict"
)

// textValue is a flag for one line of text, which a profile file can hold.
func textValue(value *string) *flagValue {
	return parsed(value, "text", func(given string) (string, error) {
		if strings.ContainsFunc(given, unicode.IsControl) {
			return "", errors.New("write it on one line")
		}
		return strings.TrimSpace(given), nil
	})
}

// addIdentityFlags adds the flags that say what a replica is.
func addIdentityFlags(flags *pflag.FlagSet, s *calibrate.Setup) {
	flags.Var(textValue(&s.Engine), "engine", "the engine: "+strings.Join(predict.Engines, ", "))
	flags.Var(textValue(&s.Model), "model", "the model's name")
	flags.Var(textValue(&s.Precision), "precision", "of the weights: "+strings.Join(predict.Precisions, ", "))
	flags.Var(textValue(&s.GPU), "gpu", "the GPU: "+strings.Join(predict.GPUNames(), ", ")+", or any other")
	flags.Var(number(&s.GPUs, 1, 1024), "gpus", "GPUs in one replica")
}

// addLoadFlags adds the flags for what a benchmark file does not say of its load.
func addLoadFlags(flags *pflag.FlagSet, g *calibrate.Given) {
	flags.Var(number(&g.Concurrency, 1, 20_000), "concurrency", "the clients, for a file that states no load")
	flags.Var(number(&g.Rate, 1e-6, 1e6), "rate", "the requests a second, for a file that states no load")
	flags.Var(number(&g.PrefixTokens, 1, 1e7), "prefix-tokens",
		"the length of a shared prefix that the file does not state")
	flags.Var(number(&g.PrefixGroups, 1, 1e6), "prefix-groups", "the distinct prefixes (default 1)")
	flags.StringVar(&g.Replayed, "replayed", "",
		"the trace that a run replayed, if its results do not list their requests")
	flags.Var(parsed(&g.Decimal, "text", parseDecimalMark), "decimal", "the decimal mark: point, comma")
}

func parseDecimalMark(name string) (byte, error) {
	switch name {
	case "point":
		return '.', nil
	case "comma":
		return ',', nil
	}
	return 0, errors.New("use point or comma")
}

// addProfileFlags adds the flags for the rest of a profile.
func addProfileFlags(cmd *cobra.Command, s *calibrate.Setup, o *calibrate.Options) {
	flags := cmd.Flags()
	flags.Var(number(&s.Limits.KVTokens, 1, 1e11), "kv-tokens", "KV capacity, from the engine's start-up log")
	flags.Var(number(&o.KVBits, 4, 32), "kv-bits", "bits of each cached value, for an estimate of KV capacity")
	flags.Var(parsed(&o.ColdStart, "duration", startup.Parse), "cold-start",
		"such as 62s, or phases such as weights=90s,compile=26m")
	addStartupLogFlag(cmd, s, o)
	flags.BoolVar(&o.CachedStart, "cached-start", false, "take a probe's typical later start, and not its first")
	flags.Var(number(&s.Limits.MaxSequences, 1, 1e9), "max-sequences", "the limit on running requests")
	flags.Var(number(&s.Limits.MaxBatchTokens, 1, 1e9), "max-batch-tokens", "the limit on a step's tokens")
	flags.Var(number(&s.Limits.MaxContext, 1, 1e9), "max-context", "the limit on a request's tokens")
	chunked := flags.VarPF(parsed(&o.ChunkedPrefill, "bool", parseOptionalBool), "chunked-prefill", "",
		"whether a prompt may span steps (default: the engine's own)")
	chunked.NoOptDefVal = "true"
	flags.StringVar(&o.Config, "config", "", "the model's Hugging Face config.json")
	flags.Var(number(&o.MemoryGiB, 1, 1e5), "gpu-memory", "GiB, for a GPU that is not built in")
	flags.Var(number(&o.BandwidthTB, 0.001, 100), "gpu-bandwidth", "TB a second, likewise")
	flags.Var(number(&o.TFLOPS, 0.01, 1e6), "gpu-tflops", "at 16 bits and without sparsity, likewise")
	flags.Var(number(&o.LinkGB, 0.1, 1e5), "gpu-link", "GB a second each way between GPUs, likewise (default: PCIe 4)")
	flags.Var(textValue(&s.EngineVersion), "engine-version", "for the provenance")
	flags.Var(textValue(&o.Source), "source", "for the provenance")
	flags.Var(parsed(&s.Date, "date", checkDate), "date", "of the measurements, for the provenance")
}

// addStartupLogFlag fills in, from a log, what the other flags leave out.
func addStartupLogFlag(cmd *cobra.Command, s *calibrate.Setup, o *calibrate.Options) {
	var loggedGPUs int
	readLog := func(path string) error {
		start, logged, err := startup.ReadLog(path)
		o.ColdStart = cmp.Or(o.ColdStart, &start)
		loggedGPUs = logged.GPUs
		s.GPUs = cmp.Or(s.GPUs, logged.GPUs)
		s.Limits.KVTokens = cmp.Or(s.Limits.KVTokens, logged.Limits.KVTokens)
		s.Limits.MaxSequences = cmp.Or(s.Limits.MaxSequences, logged.Limits.MaxSequences)
		s.Limits.MaxBatchTokens = cmp.Or(s.Limits.MaxBatchTokens, logged.Limits.MaxBatchTokens)
		s.Limits.MaxContext = cmp.Or(s.Limits.MaxContext, logged.Limits.MaxContext)
		return err
	}
	cmd.Flags().Var(&flagValue{kind: "file", set: readLog}, "startup-log",
		"a saved start-up log, for the cold start and the limits that it states")
	cmd.PostRun = func(*cobra.Command, []string) {
		if text := layout.Disagreement(s.GPUs, loggedGPUs); text != "" {
			cmd.PrintErrln("Warning:", text)
		}
	}
}

func parseOptionalBool(given string) (*bool, error) {
	on, err := strconv.ParseBool(given)
	return &on, err
}

func checkDate(given string) (string, error) {
	if _, err := time.Parse(time.DateOnly, given); err != nil {
		return "", errors.New("write a date such as 2026-03-31")
	}
	return given, nil
}
