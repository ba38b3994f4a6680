package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/surgeplan/surgeplan/internal/measure/live"
	"github.com/surgeplan/surgeplan/internal/measure/probe"
	"github.com/surgeplan/surgeplan/internal/report/text"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

const defaultKeyVariable = "OPENAI_API_KEY"

// serverFlags is how to reach a live server, and how hard to press it.
type serverFlags struct {
	live.Server
	headers     []string
	keyVariable string
	stall       float64
	concurrency int
	tokens      int
	dryRun      bool
}

// ownFields are those of a request's body that the measurement depends on.
var ownFields = []string{"prompt", "messages", "stream", "stream_options", "max_tokens", "n", "model"}

func (f *serverFlags) addFlags(flags *pflag.FlagSet) {
	f.stall = 2 * units.Minute
	f.concurrency = 256
	f.tokens = 30_000_000
	flags.StringVar(&f.URL, "url", "", "the server, such as http://127.0.0.1:8000/v1")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the duration, load and token volume, and send nothing")
	flags.Var(number(&f.concurrency, 1, 4096), "max-concurrency", "the most requests in flight")
	flags.Var(number(&f.tokens, 1000, 2e9), "max-tokens", "the most tokens of load, in and out, over the whole run")
	flags.Var(duration(&f.stall), "stall-timeout", "the longest wait for a token")
	flags.Var(parsed(&f.API, "text", parseAPI), "api", "completions or chat (default: the first of those that works)")
	flags.StringVar(&f.keyVariable, "api-key-env", defaultKeyVariable,
		"the environment variable that holds the API key")
	flags.StringArrayVar(&f.headers, "header", nil,
		"a header for every request, as 'Name: value'; ${VARIABLE} in it is read from the environment")
	flags.StringVar(&f.CAFile, "ca-cert", "", "a private CA's certificate, in PEM")
	flags.Var(&flagValue{kind: "json", set: f.addExtra}, "extra-body", "fields to add to every request's body")
}

func parseAPI(api string) (string, error) {
	if api != "completions" && api != "chat" {
		return "", errors.New("use completions or chat")
	}
	return api, nil
}

func (f *serverFlags) addExtra(text string) error {
	if err := json.Unmarshal([]byte(text), &f.Extra); err != nil {
		return errors.New(`write a JSON object, such as '{"temperature": 0}'`)
	}
	for field := range f.Extra {
		if slices.Contains(ownFields, field) {
			return fmt.Errorf("%q is set by the probe itself; leave it out", field)
		}
	}
	return nil
}

var (
	headerLine   = regexp.MustCompile(`^([\w-]+):\s*(\PC*)$`)
	variableName = regexp.MustCompile(`\$\{\w+\}`)
)

// dialKey is the key of a context's dialer, which tests put in the network's place.
type dialKey struct{}

// client never repeats a header or a key in its errors, since either may be a secret.
func (f *serverFlags) client(ctx context.Context, model string) (*live.Client, error) {
	f.Dial, _ = ctx.Value(dialKey{}).(func(context.Context, string, string) (net.Conn, error))
	f.Model = model
	f.Stall = units.ToDuration(f.stall)
	f.Headers = http.Header{}
	f.Key = strings.TrimSpace(os.Getenv(f.keyVariable))
	keyIsMissing := f.Key == "" && f.keyVariable != defaultKeyVariable
	if keyIsMissing || strings.ContainsFunc(f.Key, unicode.IsControl) {
		return nil, badArgument("the variable that --api-key-env names must hold the key, on one line; " +
			"give its name, and not the key itself")
	}
	for i, header := range f.headers {
		part := headerLine.FindStringSubmatch(variableName.ReplaceAllStringFunc(header, os.ExpandEnv))
		if part == nil || part[2] == "" {
			return nil, badArgument("--header number %d must be 'Name: value' on one line, "+
				"with any variable in it set", i+1)
		}
		f.Headers.Add(part[1], part[2])
	}
	return live.New(f.Server)
}

func (f *serverFlags) printDryRun(cmd *cobra.Command, seconds float64, tokens int64, steps ...string) error {
	d := results.DryRun{URL: f.URL, Seconds: seconds, Concurrency: f.concurrency, Tokens: tokens, Steps: steps}
	return printAnswer(cmd, d, text.DryRun(d))
}

func (f *serverFlags) caps() probe.Caps {
	return probe.Caps{Concurrency: f.concurrency, Tokens: int64(f.tokens)}
}
