package probe

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/dev/testkit/fake"
	"github.com/surgeplan/surgeplan/internal/measure/live"
	"github.com/surgeplan/surgeplan/model"
)

// engine is a batching server that takes each step in turn. It runs on synctest's clock, over pipes,
// so a probe of minutes takes a moment and the machine's load does not touch it. Its costs are not of a profile's form.
type engine struct {
	budget, context int
	slowness        func(since time.Duration) float64
	metrics         func(steps int) string // optional; steps are counted once for each request
	// With a grammar cost, a request with a response_format gets JSON. Without one it is ignored.
	grammar model.ConstrainedCost

	steps    int
	mutex    sync.Mutex
	requests []*sequence // in order of arrival; the first few are running
	wake     chan struct{}
	closed   chan struct{}
}

const engineSlots = 8

type sequence struct {
	input, output, prefilled, emitted int
	constrained                       bool
	tokens                            chan struct{}
}

func steady(time.Duration) float64 { return 1 }

// start must be called inside a synctest bubble.
func (e *engine) start(t *testing.T) *live.Client {
	e.wake, e.closed = make(chan struct{}, 1), make(chan struct{})
	var running sync.WaitGroup
	running.Go(e.run)
	t.Cleanup(func() {
		close(e.closed)
		running.Wait()
	})
	return testkit.Must(live.New(live.Server{URL: "http://127.0.0.1/v1", Stall: time.Minute, Dial: fake.OverPipes(t, e)}))
}

func (e *engine) run() {
	began, random := time.Now(), rand.New(rand.NewPCG(1, 2))
	for {
		e.mutex.Lock()
		batch := slices.Clone(e.requests[:min(len(e.requests), engineSlots)])
		e.mutex.Unlock()
		if len(batch) == 0 {
			select {
			case <-e.wake:
				continue
			case <-e.closed:
				return
			}
		}
		ms := e.plan(batch) * e.slowness(time.Since(began)) * (0.9 + 0.2*random.Float64())
		time.Sleep(time.Duration(ms * 1e6))
		e.mutex.Lock()
		for _, s := range batch {
			if s.prefilled == s.input {
				s.emitted++
				e.steps++
				s.tokens <- struct{}{}
			}
		}
		e.requests = slices.DeleteFunc(e.requests, func(s *sequence) bool { return s.emitted == s.output })
		e.mutex.Unlock()
	}
}

// plan prefills what the budget allows, and returns the step's milliseconds.
func (e *engine) plan(batch []*sequence) float64 {
	ms, left, perStep := 3.0, e.budget, e.grammar.PerStepMS
	prompt := func(tokens int) float64 { return 0.03*float64(tokens) + 0.0025*math.Pow(float64(tokens), 1.7) }
	for _, s := range batch { // those that decode came first
		if s.prefilled == s.input {
			ms += 1 + 0.002*float64(s.input+s.emitted)
			if s.constrained {
				ms, perStep = ms+perStep+e.grammar.PerSequenceMS, 0
			}
			left--
			continue
		}
		chunk := min(left, s.input-s.prefilled)
		ms += prompt(s.prefilled+chunk) - prompt(s.prefilled)
		s.prefilled += chunk
		left -= chunk
	}
	return ms
}

func (e *engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/v1/models":
		_, _ = fmt.Fprintf(w, `{"data": [{"id": "m", "owned_by": "vllm", "max_model_len": %d}]}`, e.context)
	case "/v1/completions":
		e.complete(w, r)
	case "/metrics":
		e.mutex.Lock()
		defer e.mutex.Unlock()
		if e.metrics != nil {
			_, _ = fmt.Fprint(w, e.metrics(e.steps))
		}
	default:
		http.NotFound(w, r)
	}
}

func (e *engine) complete(w http.ResponseWriter, r *http.Request) {
	var q struct {
		Prompt    string
		MaxTokens int `json:"max_tokens"`
		Format    any `json:"response_format"`
	}
	err := json.NewDecoder(r.Body).Decode(&q)
	s := &sequence{input: len(strings.Fields(q.Prompt)), output: q.MaxTokens, tokens: make(chan struct{}, q.MaxTokens)}
	s.constrained = q.Format != nil && e.grammar != model.ConstrainedCost{}
	if err != nil || s.input+s.output > e.context {
		http.Error(w, "too long", http.StatusBadRequest)
		return
	}
	time.Sleep(2 * time.Millisecond) // to tokenise
	e.mutex.Lock()
	e.requests = append(e.requests, s)
	e.mutex.Unlock()
	select {
	case e.wake <- struct{}{}:
	default:
	}
	for range s.output {
		<-s.tokens
		_, _ = fmt.Fprintf(w, `data: {"choices": [{"text": %q}]}`+"\n\n", map[bool]string{false: " a", true: "["}[s.constrained])
		_ = http.NewResponseController(w).Flush()
	}
	_, _ = fmt.Fprintf(w, `data: {"choices": [{"finish_reason": "length"}], `+
		`"usage": {"prompt_tokens": %d, "completion_tokens": %d}}`+"\n\ndata: [DONE]\n\n", s.input, s.output)
}
