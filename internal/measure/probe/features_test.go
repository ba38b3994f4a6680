package probe

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/model"
)

// probedWithSchema returns a profile as it is read back from its file.
func probedWithSchema(t *testing.T, e *engine) *model.Profile {
	e.budget, e.context, e.slowness = 512, 1024, steady
	o := Options{Budget: 24 * time.Second, Journal: filepath.Join(t.TempDir(), "p.jsonl"), Say: t.Logf}
	o.Caps, o.Schema = Caps{Concurrency: 4, Tokens: 1e9}, json.RawMessage(`{"type": "array"}`)
	o.Setup.GPU, o.Setup.GPUs, o.Setup.Limits = "h100", 1, model.Limits{MaxSequences: engineSlots, KVTokens: 50_000}
	synctest.Test(t, func(t *testing.T) { testkit.Must(Run(t.Context(), e.start(t), o)) })
	measurements := testkit.Must(calibrate.Read([]string{o.Journal}, calibrate.Given{}))
	return testkit.Must(model.Parse("p", testkit.Must(calibrate.Fit(t.Context(), measurements, calibrate.Options{})).TOML()))
}

func TestAProbeFindsTheOverheadOfASchemaAndTheAcceptance(t *testing.T) {
	// Its own traffic had 2 tokens a step, and the probe's has 1 + 0.7 + 0.49 + 0.343.
	metrics := func(steps int) string {
		return fmt.Sprintf("vllm:num_requests_running 0\nvllm:spec_decode_num_drafts_total %d\n"+
			"vllm:spec_decode_num_draft_tokens_total %d\nvllm:spec_decode_num_accepted_tokens_total %f\n",
			50_000+steps, 3*(50_000+steps), 50_000+1.533*float64(steps))
	}
	p := probedWithSchema(t, &engine{metrics: metrics, grammar: model.ConstrainedCost{PerStepMS: 2, PerSequenceMS: 0.8}})
	testkit.Near(t, "for a step", p.Constrained.PerStepMS, 2, 0.15)
	testkit.Near(t, "for a sequence", p.Constrained.PerSequenceMS, 0.8, 0.15)
	notes := strings.Join(p.Provenance.Notes, "\n")
	if p.Provenance.Speculation != (model.Speculation{Tokens: 3, Acceptance: 0.7}) || !strings.Contains(notes, "mean_length = 2.00") {
		t.Errorf("got:\n%s", p.TOML())
	}
}

func TestAServerThatIgnoresTheSchemaGetsNoOverhead(t *testing.T) {
	p := probedWithSchema(t, &engine{})
	if p.Constrained != (model.ConstrainedCost{}) || p.Provenance.Speculation != (model.Speculation{}) ||
		!strings.Contains(strings.Join(p.Provenance.Notes, "\n"), "may ignore the schema") {
		t.Errorf("got:\n%s", p.TOML())
	}
}
