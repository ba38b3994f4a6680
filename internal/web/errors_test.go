package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	otherEngine = "profile-llama-70b-fp8-b200-vllm"
	rateSeries  = "timestamp,rate\n0,1\n60,2\n"
)

func TestErrorsFindTheirControls(t *testing.T) {
	s := newSite(t, small)
	s.refused("scenario.slo.attainment", "did you mean 99%?", "scenario.slo.attainment=99")
	s.refused("scenario.confidence", "from 0% to 99%", "scenario.confidence=100%")
	s.refused("price0.on_demand", "not a number", "price0.on_demand=2,50")
	s.refused("price0.on_demand", "not a number", "price0.on_demand=NaN")
	s.refused("price0.reserved", "out of range", "price0.reserved=-1")
	s.refused("workload0.scenario.generate.spikes_per_day", "Type a value here too", "workload0.scenario.generate.spike_factor=2")
	s.refused("workload0", "over half of the time", "workload0.scenario.generate.spikes_per_day=100")
	s.refused("engines", "at least one", "engine0")
	s.refused("strategies", "a real system", "strategy0", "kind-foresight=on")
	// An engine's place in the scenario is not its place in the form.
	s.refused(otherEngine+".cold_start", "ten years", "engine0", otherEngine+"=on", otherEngine+".cold_start=9999d")
	s.refused(otherEngine+".cold_start", "out of range", "engine0", otherEngine+"=on", otherEngine+".cold_start=900d")
}

func TestABareNumberIsOfferedItsLikelyUnit(t *testing.T) {
	s := newSite(t, small)
	for _, c := range [][3]string{
		{"scenario.slo.tpot", "50", "50ms"}, {"scenario.slo.tpot", "0.05", "0.05s"}, {"scenario.slo.ttft", "50", "50ms"},
		{"scenario.slo.ttft", "2", "2s"}, {"engine0.cold_start", "30", "30s"}, {"engine0.cold_start", "5", "5m"},
		{"workload0.scenario.generate.duration", "7", "7d"},
	} {
		s.refused(c[0], "did you mean "+c[2]+"?", c[0]+"="+c[1])
	}
}

// The page has no flags, no keys to add, no lines of a scenario and no folder of uploads.
func TestErrorsAreInThePagesWords(t *testing.T) {
	s := newSite(t, small)
	const upload = "workload0.upload."
	for _, c := range []struct {
		changes []string
		want    []formError // with a part of each message
	}{
		{s.uploaded("a.csv", rateSeries), []formError{
			{upload + "input_tokens.mean", "Type a number such as 1000, or choose a preset"}, {upload + "output_tokens.mean", "such as 200"},
		}},
		{s.uploaded("b.csv", threeRequests+"90,many,10\n"), []formError{{"workload0.file", "Set “Unreadable rows”"}}},
		{s.uploaded("empty.csv", ""), []formError{{"workload0.file", "empty.csv, line 1: "}}},
		{s.uploaded("cut.csv.gz", "\x1f\x8b\x08"), []formError{{"workload0.file", "cut.csv.gz"}}},
		{s.uploaded("marks.csv", "timestamp;rate\n0;1,200\n60;2,400\n"), []formError{{upload + "decimal", "Set “Decimal mark”"}}},
		{s.uploaded("dates.csv", "timestamp,rate\n01/02/2024,1\n02/02/2024,1\n03/02/2024,2\n"), []formError{{upload + "date_order", "Set “Order of the dates”"}}},
		{s.uploaded("wide.csv", grafanaExport), []formError{{upload + "column", "Set “Column of requests”"}}},
		{[]string{"today.file=" + s.stored("a.yaml", "a: [")}, []formError{{"today.file", "a.yaml, line 1: "}}},
		{[]string{"today.file=" + s.stored("two.yaml", hpa+"---\n"+strings.ReplaceAll(hpa, "chat", "code"))}, []formError{{"today.resource", "Set “Autoscaler's name”"}}},
		{[]string{"today.file=" + s.stored("odd.yaml", strings.Replace(hpa, "vllm:num_requests_running", "odd", 1))}, []formError{{"today.signals", "Set “Its metric stands for”"}}},
		{searching("search.model=config", "search.file="+s.stored("config.json", "{}")), []formError{{"search.file", "config.json, line 1: "}}},
		// Mistakes that the page finds, and those that the scenario's reader finds, show together.
		{[]string{"scenario.slo.ttft=soon", "price0.on_demand=cheap", "price0.reserved=-1", "workload0=upload"}, []formError{
			{"workload0.file", "Choose a file"}, {"scenario.slo.ttft", `"soon"`}, {"price0.on_demand", "“cheap”"}, {"price0.reserved", "-1"},
		}},
		{[]string{"engine0.cold_start=soon", otherEngine + "=on", otherEngine + ".cold_start=soon"}, []formError{
			{"engine0.cold_start", `"soon"`}, {otherEngine + ".cold_start", `"soon"`},
		}},
	} {
		events := s.events(c.changes...)
		got := events[len(events)-1].Errors
		matches := func(a, b formError) bool { return a.Control == b.Control && strings.Contains(a.Message, b.Message) }
		if !slices.EqualFunc(got, c.want, matches) {
			t.Errorf("got %q, want %q", got, c.want)
		}
		for _, e := range got {
			inThePagesWords(t, e.Message)
			lacks(t, e.Message, s.folder)
		}
	}
}

// Just under the limit that is offered must be refused too, and just over it planned.
func TestAnUnreachableLimitIsRefusedWithOneThatIsReachable(t *testing.T) {
	s := newSite(t, small)
	events := s.events("scenario.slo.ttft=1ms")
	if slices.ContainsFunc(events, func(e event) bool { return e.Result != "" }) {
		t.Error("a result replaced the last good one")
	}
	_, needs, _ := strings.Cut(events[len(events)-1].Errors[0].Message, "vllm needs ")
	needs, _, _ = strings.Cut(needs, " for ")
	milliseconds, _ := finite(strings.TrimSuffix(needs, " ms"))
	s.refused("scenario.slo.ttft", "No number of replicas", fmt.Sprintf("scenario.slo.ttft=%gms", 0.95*milliseconds))
	s.planned(fmt.Sprintf("scenario.slo.ttft=%gms", 1.05*milliseconds))

	s.refused("scenario.slo.tpot", "Even when idle", "scenario.slo.tpot=1ms")
	s.refused("scenario.slo.e2e", "100% of the replies take longer", "scenario.slo.e2e=10ms")
}

func TestAChoiceThatMissesIsNeitherRecommendedNorASaving(t *testing.T) {
	s := newSite(t, small+"[[strategy]]\nname = \"tiny\"\nkind = \"static\"\nreplicas = 1\n")
	page := s.get("/results/" + s.planned("strategy1=on", "workload0.scenario.generate.rate=200", "workload0.scenario.generate.duration=1m"))
	holds(t, page, `card now bad`, "No recommendation", "Misses the SLO", "wait too long for their first token")
	inThePagesWords(t, markup.ReplaceAllString(page, " "))
	lacks(t, page, "Recommended", "-$", `class="figure"`)
}
