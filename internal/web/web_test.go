package web

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// small has three replicas of two GPUs at $2, which is $105,120 a year.
const small = `
[slo]
ttft = "2s"
[[workload]]
name = "chat"
input_tokens = 500
output_tokens = 50
generate = { duration = "10m", rate = 1 }
[[engine]]
name = "vllm"
profile = "llama-70b-fp8-2xh200-vllm"
[[strategy]]
name = "fixed"
kind = "static"
replicas = 3
[price.H200]
on_demand = 2
`

const threeRequests = "timestamp,input_tokens,output_tokens\n0,100,10\n30,100,10\n60,100,10\n"

// site is a page on a loopback port.
type site struct {
	*Server
	t   *testing.T
	url string
}

func newSite(t *testing.T, text string) site {
	base := testkit.Must(load.File(testkit.Write(t, "scenario.toml", text), nil))
	s := testkit.Must(New(base, Options{Name: "scenario.toml", Host: "127.0.0.1", Jobs: 1, MaxRequests: 10_000_000, MaxUpload: 1 << 20}))
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		if server.Close(); s.Close() != nil {
			t.Error("the uploads were not removed")
		}
	})
	return site{s, t, server.URL}
}

// formOf is the form of small as it opens, with each name=value changed. A name alone is unticked.
func formOf(changes ...string) string {
	values := url.Values{"engine0": {"on"}, "strategy0": {"on"}}
	for _, change := range changes {
		name, value, set := strings.Cut(change, "=")
		if values.Set(name, value); !set {
			values.Del(name)
		}
	}
	return values.Encode()
}

func (s site) request(ctx context.Context, method, path, body string) *http.Request {
	r := testkit.Must(http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func (s site) do(r *http.Request) (status int, body string) {
	reply, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	return reply.StatusCode, string(testkit.Must(io.ReadAll(reply.Body)))
}

// want makes a request, checks its status, and returns its answer.
func (s site) want(status int, method, path, body string) string {
	s.t.Helper()
	got, answer := s.do(s.request(s.t.Context(), method, path, body))
	if got != status {
		s.t.Fatalf("%s %s gave %d, want %d: %s", method, path, got, status, answer)
	}
	return answer
}

func (s site) get(path string) string { return s.want(http.StatusOK, "GET", path, "") }

// uploaded returns the changes that choose a new file.
func (s site) uploaded(name, content string) []string {
	return []string{"workload0=upload", "workload0.file=" + s.stored(name, content)}
}

// stored returns the id of a new upload.
func (s site) stored(name, content string) string {
	return s.want(http.StatusOK, "POST", "/uploads?name="+url.QueryEscape(name), content)
}

// shown returns the text of a result.
func (s site) shown(id string) string {
	return html.UnescapeString(markup.ReplaceAllString(code.ReplaceAllString(s.get("/results/"+id), ""), " "))
}

var (
	markup = regexp.MustCompile(`(<[^>]*>|\s)+`)
	code   = regexp.MustCompile(`(?s)<pre.*?</pre>`) // a manifest or a command
)

// notOfThePage matches a flag, a key, or advice on a scenario file.
var notOfThePage = regexp.MustCompile("[ (]--[a-z]|[a-z]+_[a-z]+ = |\\[\\[?[a-z]+[].]|add a line|`|\\b(slo|fleet|price|workload|engine|strategy)\\.[a-z]|" +
	"\\b(worst_hour|bursts_from|on_demand|time_unit|bad_rows|\\w+_column|\\w+put_tokens =)")

func inThePagesWords(t *testing.T, text string) {
	t.Helper()
	if at := notOfThePage.FindStringIndex(text); at != nil {
		t.Errorf("the page has no such thing: %s", text[max(0, at[0]-80):min(len(text), at[1]+40)])
	}
}

func (s site) events(changes ...string) (all []event) {
	for line := range strings.Lines(s.want(http.StatusOK, "POST", "/runs", formOf(changes...))) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			s.t.Fatal(err)
		}
		all = append(all, e)
	}
	return all
}

// planned returns the id of a run that must finish.
func (s site) planned(changes ...string) string {
	s.t.Helper()
	all := s.events(changes...)
	if last := all[len(all)-1]; !last.Done {
		s.t.Fatalf("%q ended with %+v", changes, last)
	}
	return all[len(all)-2].Result
}

// refused checks that a run ends with an error beside a control.
func (s site) refused(control, fragment string, changes ...string) {
	s.t.Helper()
	all := s.events(changes...)
	errs := all[len(all)-1].Errors
	if len(errs) == 0 || errs[0].Control != control || !strings.Contains(errs[0].Message, fragment) ||
		strings.Contains(errs[0].Message, s.folder) {
		s.t.Errorf("%q gave %q, want %q beside %s", changes, errs, fragment, control)
	}
	for _, e := range errs {
		if !strings.Contains(e.Message, "[[workload]]\\n") { // which a test typed
			inThePagesWords(s.t, e.Message)
		}
	}
}

func holds(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is not in:\n%s", fragment, text)
		}
	}
}

func lacks(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(text, fragment) {
			t.Errorf("%q is in:\n%s", fragment, text)
		}
	}
}
