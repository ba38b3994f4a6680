package main

import (
	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/assess"
	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/text"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

func validateCommand() *cobra.Command {
	var given calibrate.Given
	var out chartOutput
	var split splitFlags
	replay := &replayFlags{}
	cmd := &cobra.Command{
		Use:   "validate PROFILE [FILE...]",
		Short: "Print a profile's predictions beside measurements",
		Long: "Validate reads what fit reads, and also a log of each request's timestamps, whose distributions\n" +
			"it compares. With --url it replays a trace against a live engine, and simulates the same requests.\n" +
			"With --prefill and --decode in place of PROFILE, it replays measurements of split fleets.\n" +
			"It never changes a profile.",
		Example: "  surgeplan validate vllm.toml results/ --out charts\n" +
			"  surgeplan validate vllm.toml --url http://127.0.0.1:8000/v1 --trace requests.csv\n" +
			"  surgeplan validate --prefill prefill.toml --decode decode.toml split.csv",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if split.wanted() {
				v, err := split.validate(cmd, args, given)
				if err != nil {
					return err
				}
				return out.present(cmd, v, text.Validation(v), charts.Validation(v))
			}
			profile, err := load.Profile(args[0])
			if err != nil {
				return err
			}
			var measurements *calibrate.Measurements
			isLive := replay.URL != "" || replay.trace != ""
			hasFiles := len(args) > 1
			switch {
			case isLive == hasFiles:
				return badArgument("give either files of measurements, or --url and --trace; for example:\n%s",
					cmd.Example)
			case isLive:
				measurements, err = replay.run(cmd, given.Model)
			default:
				measurements, err = calibrate.Read(args[1:], given)
			}
			if measurements == nil { // it failed, or was a dry run
				return err
			}
			v := assess.Validate(load.Stem(args[0]), profile, measurements)
			return out.present(cmd, v, text.Validation(v), charts.Validation(v))
		},
	}
	out.addFlags(cmd)
	addIdentityFlags(cmd.Flags(), &given.Setup)
	addLoadFlags(cmd.Flags(), &given)
	replay.addFlags(cmd.Flags())
	split.addFlags(cmd.Flags())
	return cmd
}
