package live

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/dev/testkit/fake"
)

func connect(t *testing.T, handler http.Handler, s Server) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	s.URL, s.Stall = server.URL+"/v1", 2*time.Second
	return testkit.Must(New(s))
}

func TestEachDialectIsRecognisedAndSpoken(t *testing.T) {
	for dialect, want := range map[string]struct {
		version      string
		kvTokens     int
		chat, forces bool
	}{
		"vllm": {"0.10.2", 80_000, false, true}, "sglang": {"0.5.18", 80_000, false, true}, "trtllm": {"", 80_000, false, true},
		"nim": {"1.8", 0, true, true}, "tgi": {"3.3.7", 80_000, false, false}, "ollama": {"0.24.0", 0, false, false}, "": {"", 0, false, true},
	} {
		for _, api := range []string{"", "chat"} {
			c := connect(t, &fake.Engine{Dialect: dialect, Slots: 1}, Server{API: api})
			if err := c.Detect(t.Context(), ""); err != nil {
				t.Fatal(err)
			}
			testkit.Must(c.Handshake(t.Context()))
			if c.Engine != dialect || c.Version != want.version || c.Limits.KVTokens != want.kvTokens || c.Chat != (want.chat || api == "chat") || c.ForcesLength != want.forces {
				t.Errorf("%s: got %+v and %+v", dialect, c.Info, c.Dialect)
			}
			r := c.Send(t.Context(), Request{Turns: []string{c.Prompt("", 300)}, Output: 20})
			// A role is not a token, so the first cannot come before the prompt is done.
			if r.Failure != "" || r.Input != 300 || r.Output != map[bool]int{true: 20, false: 9}[want.forces] || r.TTFT() < 30*time.Millisecond {
				t.Errorf("%s over %q: got %+v", dialect, api, r)
			}
		}
	}
}

func TestFailuresAreNamed(t *testing.T) {
	for failure, want := range map[string]Failure{
		"cut": Truncated, "error": StreamError, "flat error": StreamError, "stall": Stalled, "short": Short,
		"no usage": NoUsage, "429": Busy, "503": Busy, "500": Refused,
	} {
		engine := &fake.Engine{Dialect: "vllm", Slots: 1, Fault: func(int, int) string { return failure }}
		c := connect(t, engine, Server{Key: "sk-secret", Headers: http.Header{"X-Token": {"other-secret"}}})
		c.Dialect = c.dialects()[0]
		r := c.Send(t.Context(), Request{Turns: []string{"ab"}, Output: 8})
		if r.Failure != want || strings.Contains(r.Detail, "secret") || want == StreamError && !strings.Contains(r.Detail, "out of memory") ||
			want == Busy && r.RetryAfter != 300*time.Millisecond {
			t.Errorf("%s: got %+v", failure, r)
		}
	}
}

// The replies are real engines', saved whole.
func TestRecordedReplies(t *testing.T) {
	for file, want := range map[string]Failure{
		"vllm/chat-stream": "", "vllm/completions-stream": "", "llama.cpp/chat-stream": "", "llama.cpp/completions-stream": "",
		"ollama/chat-stream": "", "ollama/completions-stream": "", "vllm/completions-no-usage": NoUsage,
		"vllm/err-token-out-of-vocab": StreamError, "vllm/err-prompt-too-long": Refused, "llama.cpp/err-prompt-too-long": Refused,
	} {
		text := string(testkit.Must(os.ReadFile(testkit.Data(t, "protocol/"+file+".http"))))
		_, reply, _ := strings.Cut(strings.ReplaceAll(text, "\r\n", "\n"), "HTTP/1.1 ")
		_, body, _ := strings.Cut(reply, "\n\n")
		c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(testkit.Must(strconv.Atoi(reply[:3])))
			testkit.Must(io.WriteString(w, body))
		}), Server{})
		if r := c.Send(t.Context(), Request{Turns: []string{"ab"}, Output: 4}); r.Failure != want || want == "" && (r.Output < 4 || r.Input == 0) {
			t.Errorf("%s: got %+v", file, r)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	other := &fake.Engine{Slots: 1}
	elsewhere := httptest.NewServer(other)
	defer elsewhere.Close()
	c := connect(t, http.RedirectHandler(elsewhere.URL+"/v1/completions", http.StatusTemporaryRedirect), Server{Key: "sk-secret"})
	r := c.Send(t.Context(), Request{Turns: []string{"ab"}, Output: 4})
	if count, _, _, _ := other.Seen(); count > 0 || r.Failure != Refused || c.Detect(t.Context(), "") == nil {
		t.Errorf("the other server saw %d requests; the reply is %+v", count, r)
	}
}

func TestAPrivateCAHeadersAndExtraFields(t *testing.T) {
	engine := &fake.Engine{Dialect: "vllm", Slots: 1}
	server := httptest.NewTLSServer(engine)
	defer server.Close()
	s := Server{URL: server.URL, Stall: time.Minute, Key: "k", Headers: http.Header{"X-Team": {"a"}}, Extra: map[string]any{"temperature": 0}}
	if err := testkit.Must(New(s)).Detect(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "--ca-cert") {
		t.Errorf("without the CA: %v", err)
	}
	s.CAFile = testkit.Write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	c := testkit.Must(New(s))
	if err := c.Detect(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	c.FirstReply(t.Context(), 2)
	if _, _, last, body := engine.Seen(); last.Header.Get("Authorization") != "Bearer k" || last.Header.Get("X-Team") != "a" ||
		body["temperature"] != 0.0 || body["model"] != "o3-tiny" {
		t.Errorf("the server saw %v and %v", last.Header, body)
	}
}
