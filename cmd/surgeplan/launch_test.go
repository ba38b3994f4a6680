//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/dev/testkit/fake"
	"github.com/surgeplan/surgeplan/model"
)

func freeAddress(t *testing.T) string {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	return listener.Addr().String()
}

// running reports whether the process whose id is in a file lives, and is not just waiting to be reaped.
func running(idFile string) bool {
	status, err := os.ReadFile("/proc/" + strings.TrimSpace(string(testkit.Must(os.ReadFile(idFile)))) + "/stat")
	return err == nil && !strings.Contains(string(status), ") Z ")
}

func TestCalibrateARealLlamaServer(t *testing.T) {
	testkit.Long(t)
	server := os.Getenv("SURGEPLAN_LLAMA_SERVER")
	if server == "" {
		var err error
		if server, err = exec.LookPath("llama-server"); err != nil {
			t.Skip("needs llama.cpp's llama-server, on the path or named by SURGEPLAN_LLAMA_SERVER; .ci/run installs it")
		}
	}
	s, address, idFile := newRig(t, nil), freeAddress(t), filepath.Join(t.TempDir(), "id")
	s.url = "http://" + address + "/v1"
	s.calibrate(t.Context(), 0, "--budget", "60s", "--launch", fmt.Sprintf(
		"echo $$ > '%s'; OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 exec '%s' -m '%s' --alias tiny --host %s --parallel 4 -c 8192 -t 1 -tb 1 --metrics --offline",
		idFile, server, testkit.Write(t, "tiny.gguf", string(testkit.TinyGGUF())), strings.Replace(address, ":", " --port ", 1)))
	p, j := s.saved()
	from := p.Provenance
	if p.Engine != "llama.cpp" || p.Model != "tiny" || p.Limits.MaxSequences != 4 || p.Limits.KVTokens != 8192 || p.Limits.MaxContext != 2048 ||
		p.Scheduler.NoPrefixCache || from.ColdStart != model.Probed || len(from.Starts) != 3 || p.ColdStart.Weights == 0 || from.Error.Points == 0 {
		t.Errorf("got:\n%s", p.TOML())
	}
	for _, start := range j.Starts {
		if !(0 < start.Port && start.Port <= start.Healthy && start.Healthy <= start.FirstToken && start.FirstToken <= start.Warm) {
			t.Errorf("a start is out of order: %+v", start)
		}
	}
	if s.checkPrefixes(j); running(idFile) || strings.Contains(s.output, "Faulty requests") {
		t.Errorf("the server still runs, or requests failed:\n%s", s.output)
	}
}

func TestAnInterruptEndsExactlyWhatWasLaunched(t *testing.T) {
	t.Parallel()
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	s, folder := newRig(t, nil), t.TempDir()
	s.url = "http://" + freeAddress(t)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for _, err := os.Stat(folder + "/ready"); err != nil && ctx.Err() == nil; _, err = os.Stat(folder + "/ready") {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	// One child leaves the process group, and the other ignores a polite signal.
	s.calibrate(ctx, 1, "--stop", "touch '"+folder+"/stopped'", "--launch", "cd '"+folder+"'; setsid sleep 600 & echo $! > daemon; "+
		"trap '' TERM; sleep 600 & echo $! > stubborn; touch ready; wait")
	if _, err := os.Stat(folder + "/stopped"); err != nil || running(folder+"/daemon") || running(folder+"/stubborn") {
		t.Errorf("--stop did not run (%v), or a child lives", err)
	}
	if err := bystander.Process.Signal(syscall.Signal(0)); err != nil {
		t.Errorf("another process was ended: %v", err)
	}
}

func TestALaunchThatFailsOrIsNotNeeded(t *testing.T) {
	t.Parallel()
	s := newRig(t, &fake.Engine{Slots: 1})
	s.calibrate(t.Context(), 2, "--launch", "sleep 600")
	s.said("a server already answers")
	s.url = "http://" + freeAddress(t)
	s.calibrate(t.Context(), 1, "--launch", "echo no such model; exit 3")
	s.said("exit status 3", "no such model")
	s.calibrate(t.Context(), 1, "--launch", "sleep 600", "--start-timeout", "200ms")
	s.said("did not open its port")
}

func TestWaitTimesAnEngineThatSomethingElseStarts(t *testing.T) {
	t.Parallel()
	engine := &fake.Engine{Dialect: "vllm", Slots: 2, LoadingPolls: 50}
	s := newRig(t, engine)
	s.calibrate(t.Context(), 0, "--wait")
	// Polls are at least 10 ms apart.
	if p, _ := s.saved(); p.Provenance.ColdStart != model.Probed || p.ColdStart.Total() < 0.45 {
		t.Errorf("got:\n%s", p.TOML())
	}
}
