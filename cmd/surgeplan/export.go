package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/export"
)

type exportFlags struct {
	scenarioFlags
	request export.Request
	out     string
}

func exportCommand() *cobra.Command {
	f := &exportFlags{}
	cmd := &cobra.Command{
		Use:   "export [SCENARIO.toml]",
		Short: "Write the best tuned autoscaler into your manifest, or as a new one",
		Example: "  surgeplan export scenario.toml --engine vllm --strategy keda --name chat-vllm " +
			"--out scaledobject.yaml",
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", outFileUsage)
	flags.StringVar(&f.request.Name, "name", "",
		`the deployment's name (default: that in the strategy's manifest, or "`+export.DefaultName+`")`)
	flags.BoolVar(&f.request.Diff, "diff", false,
		"print the change to your manifest, with its saving and its chance of meeting the SLO")
	flags.StringVar(&f.request.Namespace, "namespace", "",
		`the deployment's namespace (default: that in the strategy's manifest, or "`+export.DefaultNamespace+`")`)
	flags.StringVar(&f.request.Prometheus, "prometheus", "",
		"the URL at which KEDA reaches Prometheus, for a new autoscaler")
	addChoiceFlags(flags, &f.request.Choice)
	f.add(flags)
	return cmd
}

func (f *exportFlags) run(cmd *cobra.Command, args []string) error {
	s, err := f.scenario(args)
	if err != nil {
		return err
	}
	options, clearProgress := f.options(cmd)
	manifest, warnings, err := export.Best(cmd.Context(), s, f.request, options)
	clearProgress()
	if err != nil {
		return err
	}
	if len(s.Quota) > 0 {
		warnings.Warnf(diag.QuotaNotChecked, "This workload is tuned alone, without the cluster's quota. If "+
			"`surgeplan plan` retunes it to fit, pass that engine and strategy, and its max with --set.")
	}
	printEach(cmd, "Warning:", warnings.Messages())
	return writeFile(cmd, f.out, s.Files(), func(w io.Writer) error { return writeText(w, manifest) })
}
