package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

func TestForeignHostsAreRefused(t *testing.T) {
	s := newSite(t, small)
	for host, want := range map[string]int{
		"127.0.0.1:8080": 200, "localhost:9000": 200, "LOCALHOST": 200, "[::1]:8080": 200,
		"other.example": 403, "localhost.other.example:8080": 403, "127.0.0.1.other.example": 403, "192.0.2.1:8080": 403, "0.0.0.0:8080": 403,
	} {
		r := s.request(t.Context(), "GET", "/", "")
		r.Host = host // only the header changes
		if got, _ := s.do(r); got != want {
			t.Errorf("Host %s gave %d, want %d", host, got, want)
		}
	}
	for _, c := range []struct {
		host, listen string
		want         bool
	}{
		{"planner.example:80", "planner.example", true}, {"192.0.2.1:80", "192.0.2.1", true}, {"192.0.2.2:80", "192.0.2.1", false},
		{"192.0.2.1:80", "0.0.0.0", true}, {"other.example", "0.0.0.0", false}, {"", "", false},
	} {
		if isOwnHost(c.host, c.listen) != c.want {
			t.Errorf("%+v does not hold", c)
		}
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	s := newSite(t, small)
	download := "/results/" + s.planned() + "/scenario.toml"
	for _, c := range []struct {
		method, path, header, value string
		want                        int
	}{
		{"POST", "/runs", "Origin", s.url, 200}, {"POST", "/runs", "Origin", "http://other.example", 403}, {"POST", "/runs", "Origin", "null", 403},
		{"POST", "/uploads?name=a.csv", "Origin", "http://127.0.0.1:1", 403}, {"GET", "/", "Origin", "http://other.example", 403},
		{"POST", "/runs", "Sec-Fetch-Site", "same-site", 403}, {"GET", download, "Sec-Fetch-Site", "cross-site", 403},
		{"GET", download, "Sec-Fetch-Site", "same-origin", 200}, {"GET", "/", "Sec-Fetch-Site", "cross-site", 200}, {"GET", "/runs", "Origin", s.url, 405},
		{"GET", "/uploads?id=x", "Sec-Fetch-Site", "cross-site", 403},
	} {
		r := s.request(t.Context(), c.method, c.path, formOf())
		r.Header.Set(c.header, c.value)
		if got, _ := s.do(r); got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
}

func TestUploadsAreBounded(t *testing.T) {
	s := newSite(t, small)
	stored := func() int { return len(testkit.Must(os.ReadDir(s.folder))) }
	holds(t, s.want(http.StatusRequestEntityTooLarge, "POST", "/uploads?name=a.csv", strings.Repeat("x", 1<<20+1)), "1 MB", "gzip")
	if stored() != 0 {
		t.Error("a refused upload was kept")
	}
	first := s.uploaded("a.csv", strings.Repeat("x", 1<<20))
	for range keptUploads {
		s.uploaded("a.csv", threeRequests)
	}
	if stored() != keptUploads {
		t.Errorf("%d uploads are kept, want %d", stored(), keptUploads)
	}
	s.refused("workload0.file", "no longer holds", first...)
}

func TestOnlyGivenFilesAreRead(t *testing.T) {
	s := newSite(t, small)
	other := testkit.Write(t, "other.csv", threeRequests)
	for _, name := range []string{other, "../other.csv", `..\other.csv`, "a/b.csv", "..", ".", "", "-", " a.csv", "a\n.csv", "\xff", catalog.ExampleProfiles[0]} {
		holds(t, s.want(http.StatusBadRequest, "POST", "/uploads?name="+url.QueryEscape(name), threeRequests), "rename")
	}
	s.refused("workload0.file", "no longer holds", "workload0=upload", "workload0.file="+other)
	s.refused("today.file", "no longer holds", "today.file="+other)
	s.refused("workload0.bursts", "no longer holds", append(s.uploaded("a.csv", threeRequests), "workload0.bursts="+other)...)
	s.refused("search.model", "Choose the model", searching("search.model="+other)...)
	s.refused("search.file", "no longer holds", searching("search.model=config", "search.file="+other)...)
	s.want(http.StatusNotFound, "GET", "/uploads?columns&id="+url.QueryEscape(other), "")
	s.refused("workload0", "not a source", "workload0="+other)
	s.refused("workload0.preset.preset", "not known", "workload0=preset", "workload0.preset.preset="+other)

	// A value is never taken for TOML, an upload never for a scenario, and its name never for a pattern.
	s.refused("scenario.slo.ttft", "not a duration", fmt.Sprintf("scenario.slo.ttft=2s\"\n[[workload]]\ntrace = %q\n#", other))
	s.refused("workload0.file", "s.toml", s.uploaded("s.toml", fmt.Sprintf("[[workload]]\ntrace = %q\n", other))...)
	holds(t, s.get("/results/"+s.planned(s.uploaded("*.csv", threeRequests)...)), "3 requests over")

	var extra []string
	for _, name := range []string{"workload0.scenario.trace", "workload0.scenario.lengths_from", "engine0.profile", "strategy0.manifest", "profile-" + other} {
		extra = append(extra, name+"="+other)
	}
	if got, want := s.get("/results/"+s.planned(extra...)+"/scenario.toml"), s.get("/results/"+s.planned()+"/scenario.toml"); got != want {
		t.Errorf("names that the form lacks changed the scenario:\n%s", got)
	}
	for _, path := range []string{"/page.html", "/templates/page.html", "/assets/page.html", "/scenario.toml", "/results/x/scenario.toml", "/results/" + s.planned() + "/..%2Fscenario.toml"} {
		s.want(http.StatusNotFound, "GET", path, "")
	}
}

func TestRunsAreBounded(t *testing.T) {
	s := newSite(t, small)
	s.refused("workload0", "over 10,000,000 requests", "workload0.scenario.generate.rate=1e6")
	s.refused("workload0", "over two years", "workload0.scenario.generate.rate=0.001", "workload0.scenario.generate.duration=800d")
	s.want(http.StatusBadRequest, "POST", "/runs", formOf("scenario.slo.ttft="+strings.Repeat("1", maxFormBytes)))

	every := []string{"kind-hpa=on"}
	for _, e := range s.form.allEngines() {
		every = append(every, e.Name+"=on")
	}
	s.refused("engines", "Tick fewer", every...)

	s.options.MaxRequests = 3
	log := s.uploaded("a.csv", threeRequests)
	s.planned(log...)
	s.refused("workload0", "over 3 requests", append(log, "workload0.upload.scale=1e6")...)
	s.refused("workload0", "over 3 requests", searching()...)
}

func TestRunsWaitTheirTurnAndThenAreRefused(t *testing.T) {
	s := newSite(t, small)
	for range maxRunning {
		s.running <- struct{}{}
	}
	var waiting []*json.Decoder
	for range maxAdmitted {
		reply, err := http.DefaultClient.Do(s.request(t.Context(), "POST", "/runs", formOf()))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = reply.Body.Close() }()
		waiting = append(waiting, json.NewDecoder(reply.Body))
	}
	holds(t, s.want(http.StatusTooManyRequests, "POST", "/runs", formOf()), "busy")
	s.want(http.StatusTooManyRequests, "POST", "/uploads?name=a.csv", threeRequests)
	if s.results.count() != 0 {
		t.Error("a run went ahead without a slot")
	}
	<-s.running
	for _, events := range waiting {
		var last event
		for events.More() {
			if err := events.Decode(&last); err != nil {
				t.Fatal(err)
			}
		}
		if !last.Done {
			t.Errorf("a run that waited ended with %+v", last)
		}
	}
}

func (r *lru[T]) count() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return len(r.entries)
}

// long takes millions of requests through an autoscaler's tuning.
var long = []string{"workload0.scenario.generate.duration=90d", "kind-hpa=on"}

// settled waits for every run to end, and returns how many reached an exact result.
func (s site) settled() (exact int) {
	for range maxAdmitted {
		s.admitted <- struct{}{}
	}
	for range maxAdmitted {
		<-s.admitted
	}
	s.results.mutex.Lock()
	defer s.results.mutex.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.results.entries), func(e entry[*result]) bool { return e.value.exact.Load() == nil }))
}

func TestHangingUpCancelsARun(t *testing.T) {
	s := newSite(t, small)
	reply, err := http.DefaultClient.Do(s.request(t.Context(), "POST", "/runs", formOf(long...)))
	if err != nil {
		t.Fatal(err)
	}
	for events, e := json.NewDecoder(reply.Body), (event{}); e.Status != "Estimating"; {
		if err := events.Decode(&e); err != nil {
			t.Fatal(err)
		}
	}
	if _ = reply.Body.Close(); s.settled() != 0 {
		t.Error("the run went on")
	}
}

func TestOnlyTheResultsLastUsedAreKept(t *testing.T) {
	s := newSite(t, small)
	pinned, old := s.planned(), s.planned()
	for range keptResults - 1 {
		holds(t, s.get("/results/"+s.planned()+"?pinned="+pinned), "Since then: no change")
	}
	s.want(http.StatusNotFound, "GET", "/results/"+old, "")
	holds(t, s.get("/results/"+pinned+"?pinned="+old), "no longer holds the pinned")
}

func TestAnEarlierServersFormIsRefused(t *testing.T) {
	earlier, s := newSite(t, small), newSite(t, small)
	holds(t, earlier.get("/"), `name="form" value="`+earlier.form.ID)
	holds(t, s.want(http.StatusConflict, "POST", "/runs", formOf("form="+earlier.form.ID)), "Reload")
}
