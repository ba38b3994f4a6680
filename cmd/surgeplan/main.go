// Surgeplan replays LLM traffic through simulated replicas, and finds the engine
// and scaling strategy that meets a latency target for the least money.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// Exit statuses.
const (
	exitDone     = 0
	exitFailure  = 1
	exitBadInput = 2
	exitGate     = 3
)

// cleanupTime is how long an interrupted command has to stop what it started, before another interrupt ends it.
const cleanupTime = 5 * time.Second

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() { time.AfterFunc(cleanupTime, stop) })
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// version is set by scripts/release.
var version string

// versionText falls back on what Go records of the commit.
func versionText() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return cmp.Or(version, "(devel)")
}

func rootCommand(stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:   "surgeplan",
		Short: "Find the engine and scaling strategy that serves LLM traffic for the least money",
		Long: "surgeplan replays traffic through simulated replicas, tunes each engine and scaling strategy\n" +
			"to the same SLO, and reports annual GPU cost, elasticity ratios and breakeven hours.\n\n" +
			"Start with `surgeplan plan`, which plans a built-in example.",
		Example: "  surgeplan plan --out results\n  surgeplan serve",
		Version: versionText(), SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(planCommand(), searchCommand(), serveCommand(), sweepCommand(), mergeCommand(), diffCommand(),
		initCommand(), exportCommand(), backtestCommand(), reviewCommand(),
		elasticityCommand(), traceCommand(), calibrateCommand(),
		fitCommand(), validateCommand(), profileCommand())
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletion(root)
	return root
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand(stdout, stderr)
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(args)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	status, message := exitFailure, errorText(err)
	switch {
	case !started:
		status = exitBadInput
		message += "\nRun `" + cmd.CommandPath() + " --help` for usage."
	case errors.As(err, new(gateFailure)):
		status = exitGate
	case diag.Is(err):
		status = exitBadInput
	case errors.Is(err, context.Canceled):
		message = "interrupted; nothing was written"
	}
	_, _ = fmt.Fprintln(stderr, message) // there is nowhere left to report to
	return status
}

// errorText prints each distinct error once. Two strategies that read one manifest report the same mistakes.
func errorText(err error) string {
	var lines []string
	for _, one := range diag.Split(err) {
		if !slices.Contains(lines, one.Error()) {
			lines = append(lines, one.Error())
		}
	}
	return strings.Join(lines, "\n")
}

func badArgument(format string, args ...any) error {
	return diag.Errorf(diag.BadArgument, format, args...)
}

// groupCommand holds subcommands, and rejects a word that is none of them.
func groupCommand(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(subcommands...)
	showFirstExamples(cmd)
	return cmd
}

// showFirstExamples gives a group the first example of each of its commands.
func showFirstExamples(group *cobra.Command) {
	var lines []string
	for _, cmd := range group.Commands() {
		first, _, _ := strings.Cut(cmd.Example, "\n")
		lines = append(lines, first)
	}
	group.Example = strings.Join(lines, "\n")
}
