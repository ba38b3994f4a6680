package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/dev/testkit/fake"
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/model"
)

// rig is a server to probe, and a folder for what comes of it. Timings here vary with
// the machine's load, so the tests assert counts, flags and large ratios.
type rig struct {
	*testing.T
	url, out string
	output   string // of the last command, with its lines joined
}

func newRig(t *testing.T, engine *fake.Engine) *rig {
	s := &rig{T: t, out: filepath.Join(t.TempDir(), "p.toml")}
	if engine != nil {
		server := httptest.NewServer(engine)
		t.Cleanup(server.Close)
		s.url = server.URL + "/v1"
	}
	return s
}

// calibrateOnFakeClock probes an engine over pipes, on a clock that the machine's load does not touch.
func (s *rig) calibrateOnFakeClock(engine *fake.Engine, want int, args ...string) {
	s.Helper()
	s.url = "http://127.0.0.1/v1"
	synctest.Test(s.T, func(t *testing.T) {
		inside := *s
		inside.T = t
		inside.calibrate(context.WithValue(t.Context(), dialKey{}, fake.OverPipes(t, engine)), want, args...)
		s.output = inside.output
	})
}

func (s *rig) run(ctx context.Context, want int, args ...string) {
	s.Helper()
	var output bytes.Buffer
	got := run(ctx, args, &output, &output)
	if s.output = strings.Join(strings.Fields(output.String()), " "); got != want {
		s.Fatalf("exit status %d, want %d:\n%s", got, want, output.String())
	}
}

func (s *rig) calibrate(ctx context.Context, want int, args ...string) {
	s.Helper()
	s.run(ctx, want, append([]string{"calibrate", "--url", s.url, "--gpu", "h100", "--gpus", "1", "--out", s.out, "--budget", "14s"}, args...)...)
}

func (s *rig) said(fragments ...string) {
	s.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(s.output, fragment) {
			s.Errorf("the output lacks %q:\n%s", fragment, s.output)
		}
	}
}

func (s *rig) journalPath() string {
	return strings.TrimSuffix(s.out, ".toml") + ".measurements.jsonl"
}

func (s *rig) saved() (*model.Profile, *benchfile.Journal) {
	j, _, err := benchfile.ReadJournal(s.journalPath())
	return testkit.Must(model.Load(s.out)), testkit.Must(j, err)
}

// checkPrefixes wants all five shares measured, with the hits that the server reported and a TTFT that fell.
func (s *rig) checkPrefixes(j *benchfile.Journal) {
	s.Helper()
	ttft := map[int]float64{}
	for _, r := range j.Runs {
		if percent := int(100*r.Prefix/r.Input + 0.5); r.Workload == "" && r.Rate == 0 && int(r.Input) == j.Server.LongInput && (percent > 0 || ttft[0] == 0) {
			testkit.Near(s, r.Name+": uncached tokens and 100", r.Input-*r.Cached+100, r.Input-r.Prefix+100, 0.25)
			ttft[percent] = r.TTFTMS
		}
	}
	if len(ttft) != 5 || ttft[100] > 0.7*ttft[0] {
		s.Errorf("TTFT by the percent shared: %v", ttft)
	}
}

func TestCalibrateFindsTheKneeTheCacheAndItsError(t *testing.T) {
	t.Parallel()
	engine := &fake.Engine{Dialect: "vllm", Slots: 4}
	s := newRig(t, engine)
	s.calibrate(t.Context(), 0, "--suite", "--suite-budget", "14s")
	p, j := s.saved()
	from := p.Provenance
	if _, peak, _, _ := engine.Seen(); p.Engine != "vllm" || p.Limits.KVTokens != 80_000 || p.Limits.MaxSequences != 4 || peak > 32 || p.Scheduler.NoPrefixCache ||
		from.Throughput != model.Probed || from.KVCapacity != model.Probed || from.ColdStart != model.Assumed {
		t.Errorf("with at most %d in flight:\n%s", peak, p.TOML())
	}
	if open := len(slices.DeleteFunc(slices.Clone(from.Points), func(p model.Point) bool { return !p.HeldOut })); open == 0 || from.Error.Points != len(from.Points) || from.Error.TTFT.P90 == 0 || from.Drift == 0 {
		t.Errorf("the error is from %d points, and %d are open loops", from.Error.Points, open)
	}
	s.checkPrefixes(j)
	s.said("A1 one short prompt", "B2 long", "D conversations", "Poisson 10/50", "Jitter", "p-suite.png")

	refitted := filepath.Join(t.TempDir(), "again.toml")
	s.run(t.Context(), 0, "fit", s.journalPath(), "--out", refitted)
	if again := testkit.Must(model.Load(refitted)); !bytes.Equal(again.TOML(), p.TOML()) {
		t.Errorf("fit makes another profile of the same measurements:\n%s", again.TOML())
	}
}

func TestCalibrateWithoutACacheOrForcedLengths(t *testing.T) {
	t.Parallel()
	for dialect, want := range map[string]string{"trtllm": "cached tokens of the", "ollama": "its real lengths are used"} {
		t.Run(dialect, func(t *testing.T) {
			t.Parallel()
			s := newRig(t, &fake.Engine{Dialect: dialect, Slots: 2, NoCache: true, Others: 3})
			s.calibrate(t.Context(), 0)
			p, j := s.saved()
			if s.said(want); !p.Scheduler.NoPrefixCache || (j.Runs[0].Output == 9) != (dialect == "ollama") {
				t.Errorf("got:\n%s", p.TOML())
			}
			if dialect == "trtllm" {
				s.said("The server had other traffic")
			}
		})
	}
}

func TestCalibrateCountsFaultsAndKeepsThemOut(t *testing.T) {
	t.Parallel()
	engine := &fake.Engine{Dialect: "sglang", Slots: 64, Fault: func(n, _ int) string {
		return map[int]string{20: "cut", 40: "error", 60: "short", 80: "stall", 0: "500"}[n%500]
	}}
	s := newRig(t, nil)
	s.calibrateOnFakeClock(engine, 0, "--stall-timeout", "1s", "--max-concurrency", "6", "--header", "X-Token: top-secret-token")
	s.said("x truncated stream", "x error inside a 200", "x short output", "x stall", "raise --max-concurrency")
	p, j := s.saved()
	for _, r := range j.Runs {
		if r.Concurrency > 6 || r.TPOTMS < fake.TokenMS/2 {
			t.Errorf("got %+v", r)
		}
	}
	if all := s.output + string(p.TOML()) + string(testkit.Must(os.ReadFile(s.journalPath()))); strings.Contains(all, "top-secret") {
		t.Error("a header's value was written out")
	}
}

func TestCalibrateBacksOffFromABusyServer(t *testing.T) {
	t.Parallel()
	refused := 0
	engine := &fake.Engine{Dialect: "vllm", Slots: 64, Fault: func(_, inFlight int) string {
		if inFlight <= 5 {
			return ""
		}
		refused++
		return "429"
	}}
	s := newRig(t, nil)
	s.calibrateOnFakeClock(engine, 0)
	if s.said("x 429 or 503", "refused more than 4 clients"); refused > 24 {
		t.Errorf("it was refused %d times", refused)
	}
}

func TestTooLittleGoodDataIsAnError(t *testing.T) {
	t.Parallel()
	s := newRig(t, &fake.Engine{Dialect: "vllm", Slots: 4, Fault: func(n, _ int) string { return []string{"", "cut"}[min(n/12, 1)*(n%2)] }})
	s.calibrate(t.Context(), 1, "--budget", "3s")
	s.said("too little good data", "x truncated stream")
	if _, err := os.Stat(s.out); err == nil {
		t.Error("a profile was written")
	}
}

func TestAProbeSaysAtOnceThatItLacksTheGPU(t *testing.T) {
	t.Parallel()
	s := newRig(t, &fake.Engine{Dialect: "vllm", Slots: 4, Fault: func(int, int) string { return "500" }})
	var output bytes.Buffer
	run(t.Context(), []string{"calibrate", "--url", s.url, "--out", s.out, "--budget", "3s"}, &output, &output)
	if first, _, _ := strings.Cut(output.String(), "\n"); !strings.Contains(first, "--gpu and --gpus") || !strings.Contains(first, s.journalPath()) {
		t.Errorf("got:\n%s", &output)
	}
}

func TestAnInterruptedProbeResumes(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	var s *rig
	s = newRig(t, &fake.Engine{Dialect: "vllm", Slots: 2, Fault: func(int, int) string {
		if j, _, err := benchfile.ReadJournal(s.journalPath()); err == nil && len(j.Runs) == 3 {
			interrupt()
		}
		return ""
	}})
	s.calibrate(ctx, 1)
	s.said("the same command resumes")
	before := testkit.Must(os.ReadFile(s.journalPath()))
	if err := os.WriteFile(s.journalPath(), fmt.Append(before, `{"surgeplan_probe":1,"ru`), 0o600); err != nil {
		t.Fatal(err)
	}
	s.calibrate(t.Context(), 0)
	s.said("Resuming with 3 measurements")
	_, j := s.saved()
	if after := testkit.Must(os.ReadFile(s.journalPath())); !bytes.HasPrefix(after, before) || bytes.Count(after, []byte(`"`+j.Runs[0].Name+`"`)) != 1 {
		t.Errorf("the measurements are now:\n%s", after)
	}
}

func TestADryRunSendsNothingAndALiveReplaySendsTheTrace(t *testing.T) {
	t.Parallel()
	engine := &fake.Engine{Dialect: "vllm", Slots: 1}
	s := newRig(t, engine)
	// The fake engine's own costs. Three requests come at once for its one slot, and each takes 0.4 s.
	profile := testkit.Write(t, "p.toml", `gpu = "h100"
gpus = 1
step = { base_ms = 2, per_prefill_token_ms = 0.1, per_prefill_step_ms = 4 }
limits = { max_sequences = 1, max_batch_tokens = 8192, kv_tokens = 80000 }`)
	replay := []string{"validate", profile, "--url", s.url, "--trace", testkit.Write(t, "t.csv", "timestamp,input_tokens,output_tokens\n0,960,150\n0,960,150\n0,960,150\n")}

	s.calibrate(t.Context(), 0, "--dry-run", "--launch", "exit 1")
	s.said("Duration at most 3 h", "concurrency of at most 256", "tokens")
	s.calibrate(t.Context(), 0, "--dry-run", "--trace", replay[len(replay)-1])
	s.said("prompts of up to 1,440 tokens") // half as long again as the trace's
	s.run(t.Context(), 0, append(replay, "--dry-run")...)
	if count, _, _, _ := engine.Seen(); count > 0 {
		t.Errorf("a dry run sent %d requests", count)
	}
	s.said("3,330 tokens")
	s.run(t.Context(), 0, append(replay, "--json")...)
	s.said(`"requests": 3`, `"predicted": { "e2e_ms": { "mean": 800`)
}
