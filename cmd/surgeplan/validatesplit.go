package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/assess"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/units"
)

// splitFlags has validate replay a split fleet.
type splitFlags struct {
	prefill, decode string
	link            serving.Link
}

func (f *splitFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.prefill, "prefill", "", "the profile of a split fleet's prefill workers")
	flags.StringVar(&f.decode, "decode", "", "the profile of its decode workers")
	addLinkFlags(flags, &f.link)
}

// addLinkFlags adds the flags that stand for a split engine's kv_transfer.
func addLinkFlags(flags *pflag.FlagSet, link *serving.Link) {
	flags.Var(duration(&link.Base), "transfer-base", "the time that any hand-over from prefill to decode takes")
	flags.Var(number(&link.TokensPerSecond, 1, 1e15), "transfer-rate",
		"the prompt tokens a second whose KV cache it moves (default: from the profiles)")
}

func (f *splitFlags) wanted() bool { return *f != splitFlags{} }

func (f *splitFlags) validate(cmd *cobra.Command, files []string, given calibrate.Given) (*results.Validation, error) {
	if f.prefill == "" || f.decode == "" || cmd.Flags().Changed("url") || cmd.Flags().Changed("trace") {
		return nil, badArgument("a split fleet needs --prefill, --decode and files of measurements; for example:\n%s",
			cmd.Example)
	}
	prefill, prefillErr := load.Profile(f.prefill)
	decode, decodeErr := load.Profile(f.decode)
	rows, err := benchfile.ReadSplit(files, given)
	if err := cmp.Or(prefillErr, decodeErr, err); err != nil {
		return nil, err
	}
	e := assess.SplitEngine{Prefill: prefill, Decode: decode, Transfer: load.TransferWith(prefill, decode, f.link)}
	v := assess.ValidateSplit(load.Stem(f.prefill)+" and "+load.Stem(f.decode), e, rows)
	if f.link.TokensPerSecond == 0 {
		v.Warnings.Warnf(diag.AssumedTransfer, "KV cache is taken to move at %s tokens a second, as in a plan. "+
			"Give --transfer-rate if you know yours.", units.Count(int(e.Transfer.TokensPerSecond)))
	}
	return v, nil
}
