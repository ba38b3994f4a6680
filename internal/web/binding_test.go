package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

const (
	largeOnB200 = "llama-70b-fp8-b200-vllm"
	smallOnH200 = "llama-8b-fp8-h200-sglang"
)

// twoModels is twoWorkloads with a model for each. The one that code runs takes one GPU.
var twoModels = "version = 2\nconfidence = 0\nstress = { seeds = 0, growth = [] }" + strings.NewReplacer(
	`name = "chat"`, `name = "chat"`+"\nengines = [\"vllm\"]",
	`name = "code"`, `name = "code"`+"\nengines = [\"little\"]",
	"[[strategy]]", "[[engine]]\nname = \"little\"\nprofile = \"llama-8b-fp8-h200-vllm\"\n[[strategy]]",
	`"10m"`, `"2m"`,
).Replace(twoWorkloads)

func TestATickedEngineServesTheWorkloadsThatMayTakeIt(t *testing.T) {
	large, little := "profile-"+largeOnB200+"=on", "profile-"+smallOnH200+"=on"
	for _, c := range []struct {
		name, scenario string
		changes        []string
		want           string // each workload's engines
	}{
		{"as written", twoModels, []string{"engine1=on"}, "[[vllm] [little]]"},
		{"each gets its own model", twoModels, []string{"engine1=on", large, little},
			"[[vllm " + largeOnB200 + "] [little " + smallOnH200 + "]]"},
		{"in place of its own", twoModels, []string{little}, "[[vllm] [" + smallOnH200 + "]]"},
		{"one model needs no list", "version = 2" + twoWorkloads, []string{large}, "[<nil> <nil>]"},
		{"a lone workload compares models", "version = 2" + small, []string{little}, "[[vllm " + smallOnH200 + "]]"},
		{"version 1 needs no list", small, []string{little}, "[<nil>]"},
	} {
		d := testkit.Must(newSite(t, c.scenario).draft(testkit.Must(url.ParseQuery(formOf(c.changes...)))))
		var lists []any
		for _, w := range tablesOf(d.keys["workload"]) {
			lists = append(lists, w["engines"])
		}
		if got := fmt.Sprint(lists); got != c.want || d.errors != nil {
			t.Errorf("%s: got %s and %q, want %s", c.name, got, d.errors, c.want)
		}
	}
	newSite(t, twoModels).refused("engines", "one engine that can serve code", large)
}

func TestAManifestIsForOneOfSeveralWorkloads(t *testing.T) {
	const shared = `[[commitment]]
gpu = "h200"
gpus = 8
price = 1
months_left = 12
[api.workload.chat]
input_price = 1
output_price = 1
`
	s := newSite(t, twoModels+shared)
	holds(t, s.get("/"), `name="today.workload"`)
	changes := []string{"engine1=on", "today.workload=workload1", "today.file=" + s.stored("hpa.yaml", hpa)}
	id := s.planned(changes...)
	// Five replicas of one GPU at $2, of which none is paid for.
	holds(t, s.shown(id), "Today little with current $87,600", "Caution: This answer is for the workload code alone", "Download the patched hpa.yaml")
	lacks(t, s.shown(id), "vllm with", "quota is", "No workload lists")
	holds(t, s.get("/results/"+id+"/manifests/0"), "minReplicas: 1\n")
	s.refused("today.engine", "serves the workload", slices.Concat(changes, []string{"today.engine=engine0"})...)

	// Rows pair by their workload, whichever result is pinned.
	all := s.planned("engine1=on")
	holds(t, s.shown(all), "2 workloads together")
	if got := strings.Count(s.get("/results/"+all+"?pinned="+id), `data-label="Pinned"`); got != 1 {
		t.Errorf("%d rows have a pinned cost, want only that of code", got)
	}
	holds(t, s.shown(id+"?pinned="+all), "The manifest's workload is now code")
}
