package live

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

func TestDraftsAreReadInEachEnginesWay(t *testing.T) {
	for _, prefix := range []string{"vllm:", "llamacpp:"} {
		page := "vllm:num_requests_running 0\n"
		for rank := range 2 {
			for name, count := range map[string]int{"drafts": 10, "draft_tokens": 30, "accepted_tokens": 15} {
				page += fmt.Sprintf("%sspec_decode_num_%s_total{engine=\"%d\"} %d\n", prefix, name, rank, count)
			}
		}
		c := detected(t, "/metrics", func() string { return page })
		if got := c.CountedDrafts(t.Context()); got != (Drafts{Steps: 20, Drafted: 60, Accepted: 30}) {
			t.Errorf("%s: got %+v", prefix, got)
		}
	}

	const info = `{"max_total_num_tokens": 9, "speculative_algorithm": "EAGLE", "speculative_num_steps": 3,
		"speculative_num_draft_tokens": 16, "internal_states": [{"avg_spec_accept_length": 2.25}]}`
	for gauge, want := range map[string]float64{"2.5": 1.5, "0": 1.25} {
		pages := map[string]string{"/server_info": info, "/metrics": "sglang:num_running_reqs 1\nsglang:spec_accept_length " + gauge + "\n"}
		c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			testkit.Must(fmt.Fprint(w, pages[r.URL.Path]))
		}), Server{Model: "m"})
		if err := c.Detect(t.Context(), ""); err != nil {
			t.Fatal(err)
		}
		c.Gauges(t.Context())
		if got := c.SeenDrafts(t.Context()); got != (Drafts{Steps: 1, Drafted: 3, Accepted: want}) {
			t.Errorf("SGLang with a gauge of %s: got %+v", gauge, got)
		}
	}

	// A real llama-server counted 35 passes for this reply, the prompt's included.
	var reply Reply
	reply.readEvent([]byte(`{"timings": {"predicted_n": 100, "draft_n": 100, "draft_n_accepted": 65}}`), time.Now())
	if reply.Drafts != (Drafts{Steps: 34, Drafted: 100, Accepted: 65}) {
		t.Errorf("llama.cpp: got %+v", reply.Drafts)
	}
}
