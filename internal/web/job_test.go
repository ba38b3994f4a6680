package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/export"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/web/summary"
)

// hpa never goes below five replicas of two GPUs at $2, which is $175,200 a year.
const hpa = `# Ours.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: chat
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: chat }
  minReplicas: 5
  maxReplicas: 12
  metrics:
    - type: Pods
      pods:
        metric: { name: "vllm:num_requests_running" }
        target: { type: AverageValue, averageValue: "16" }
`

// grafanaExport has 2 and 1 requests a second on its two pods, for three minutes.
const grafanaExport = `"Time","pod <b>a</b>","pod b","p99 latency"
2026-03-02 09:00:00,2,1,0.4
2026-03-02 09:01:00,2,1,0.4
2026-03-02 09:02:00,2,1,0.4
`

// twoWorkloads needs a replica for each, and so four GPUs at $2: $70,080 a year.
const twoWorkloads = `
slo.ttft = "2s"
price.h200.on_demand = 2
cluster.h200.gpus = 8
[[workload]]
name = "chat"
priority = 2
input_tokens = 500
output_tokens = 50
generate = { duration = "10m", rate = 1 }
[[workload]]
name = "code"
input_tokens = 500
output_tokens = 50
generate = { duration = "10m", rate = 1 }
[[engine]]
name = "vllm"
profile = "llama-70b-fp8-2xh200-vllm"
[[strategy]]
kind = "static"
`

// searching returns the changes that search for Qwen3-8B on H200s with vLLM, and then some more.
func searching(more ...string) []string {
	return append([]string{"mode=search", "search.model=Qwen/Qwen3-8B", "search.gpu-h200=on", "search.engine-vllm=on"}, more...)
}

// saved loads a result's scenario from a new folder, beside some files.
func (s site) saved(id string, files map[string]string) *load.Scenario {
	folder := s.t.TempDir()
	files["scenario.toml"] = s.get("/results/" + id + "/scenario.toml")
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			s.t.Fatal(err)
		}
	}
	return testkit.Must(load.File(filepath.Join(folder, "scenario.toml"), nil))
}

func TestAManifestGivesTodaysCostAndThePatchThatExportWrites(t *testing.T) {
	s := newSite(t, small)
	id := s.planned("today.file=" + s.stored("my hpa.yaml", hpa))
	text := s.shown(id)
	holds(t, text, "Today vllm with current $175,200", "less than today", "Download the patched my hpa.yaml")
	inThePagesWords(t, text)
	lacks(t, text, s.folder)

	patched := s.get("/results/" + id + "/manifests/0")
	holds(t, patched, "# Ours.", "minReplicas: 1\n", "maxReplicas: 12")
	want, _, err := export.Best(t.Context(), s.saved(id, map[string]string{"my hpa.yaml": hpa}), export.Request{}, plan.Options{})
	if err != nil || patched != string(want) {
		t.Errorf("export gives %v:\n%s\nand the page:\n%s", err, want, patched)
	}
	s.want(http.StatusNotFound, "GET", "/results/"+s.planned()+"/manifests/0", "")
}

// Today's ten GPUs cost $2 an hour, whatever a commitment would save. The recommendation reserves two at $1.
func TestTodaysCostHasNoCommitmentThatIsNotSigned(t *testing.T) {
	s := newSite(t, brief)
	holds(t, s.shown(s.planned("today.file="+s.stored("hpa.yaml", hpa), "price0.reserved=1")),
		"Today vllm with current $175,200", "New commitments alone would save $87,600", "$157,680 (90%) less than today")
	holds(t, s.shown(s.planned("price0.reserved=1")), "$52,560 (50%) less than vllm with fixed without new commitments")
}

func TestThePatchIsForTheEngineThatRunsToday(t *testing.T) {
	testkit.Long(t)
	s := newSite(t, small)
	changes := []string{"today.file=" + s.stored("hpa.yaml", hpa), otherEngine + "=on", "price0.on_demand=20", "today.engine=engine0"}
	holds(t, s.shown(s.planned(changes...)), "Recommended llama-70b-fp8-b200-vllm with", "not the recommendation above", "Your manifest, retuned vllm with retuned")
	s.refused("today.engine", "Tick this engine", append(changes, "engine0")...)
}

func TestASearchGivesAScenarioThatPlansToItsCost(t *testing.T) {
	s := newSite(t, small)
	id := s.planned(searching(s.uploaded("a.csv", threeRequests)...)...)
	text := s.shown(id)
	holds(t, text, "The cheapest deployment vllm on 1 x H200 in bf16 $17,520", "3 requests over 60 s") // one GPU at $2
	inThePagesWords(t, text)
	lacks(t, s.get("/results/"+id)+s.get("/results/"+id+"/scenario.toml"), s.folder)

	profile := regexp.MustCompile(`Save the profile as (\S+)\.\n`).FindStringSubmatch(s.get("/results/" + id + "/scenario.toml"))[1]
	saved := s.saved(id, map[string]string{"a.csv": threeRequests, profile: s.get("/results/" + id + "/profiles/0")})
	testkit.Near(t, "its cost", testkit.Must(plan.Run(t.Context(), saved.Spec, plan.Options{})).BestRow().Bill.Annual.Dollars(), 17_520, 0)
	holds(t, s.shown(id+"?pinned="+s.planned()), "-$87,600 a year against the pinned", "Model is now Qwen/Qwen3-8B")
	s.want(http.StatusNotFound, "GET", "/results/"+id+"/report.html", "")
}

func TestASearchTriesSplitPoolsOnlyIfAsked(t *testing.T) {
	testkit.Long(t)
	s := newSite(t, small)
	changes := searching(s.uploaded("a.csv", threeRequests)...)
	lacks(t, s.shown(s.planned(changes...)), "prefill")
	holds(t, s.shown(s.planned(append(changes, "search.split=on")...)), "prefill")
}

func TestASearchTakesAConfigAndSaysWhyNothingFits(t *testing.T) {
	s := newSite(t, small)
	const huge = `{"model_type": "llama", "num_hidden_layers": 900, "hidden_size": 16384, "num_attention_heads": 128,
		"num_key_value_heads": 8, "intermediate_size": 53248, "vocab_size": 128256}`
	id := s.planned(searching("search.model=config", "search.file="+s.stored("config.json", huge))...)
	holds(t, s.shown(id), "No recommendation", "vllm on 8 x H200")
	lacks(t, s.get("/results/"+id), s.folder, "get-scenario")
}

func TestEveryModelThatIsOfferedIsBuiltIn(t *testing.T) {
	for _, name := range predict.KnownModels {
		if a, found := predict.FindModel(name); !found || a.Guessed {
			t.Errorf("the layers of %s are not built in", name)
		}
	}
}

func TestSeveralWorkloadsHaveOneBudgetAndACluster(t *testing.T) {
	s := newSite(t, twoWorkloads)
	id := s.planned()
	holds(t, s.shown(id), "One budget 2 workloads together $70,080", "The quota is enough", "chat vllm with static It keeps 1 replica running at all times. $35,040 $35,040")
	inThePagesWords(t, s.shown(id))
	for _, series := range s.stretch(id, "cluster/0", "from=100&to=300").Series {
		if want := map[string]float64{"chat": 2, "code": 2, "quota": 8}[series.Name]; slices.Min(series.Values) != want || slices.Max(series.Values) != want {
			t.Errorf("%s has %v GPUs, want %v", series.Name, series.Values, want)
		}
	}
	// Both replicas run all year, so it pays to reserve all four GPUs: 4 x $1 x 8,760 hours.
	reserved := s.shown(s.planned("price0.reserved=1"))
	holds(t, reserved, "2 workloads together $35,040", "Month 1 4 x H200 12 months $1.00 $35,040")
	short := s.shown(s.planned("scenario.cluster.h200.gpus=2"))
	holds(t, short, "The quota is too small", "The SLO does not hold for code", "for want of GPUs")
	inThePagesWords(t, short)
}

func (s site) stretch(id, key, query string) (stretch summary.Stretch) {
	if err := json.Unmarshal([]byte(s.get("/results/"+id+"/timelines/exact/"+key+"?"+query)), &stretch); err != nil {
		s.t.Fatal(err)
	}
	return stretch
}

func TestATimelineHasTheFilesOwnRatesAtAnyZoom(t *testing.T) {
	s := newSite(t, small)
	counts := "timestamp,requests\n"
	for minute := range 30 {
		counts += fmt.Sprintf("2026-03-02 23:%d:00,%d\n", 30+minute, 6*(minute+1))
	}
	id := s.planned(append(s.uploaded("a.csv", counts), "workload0.upload.preset=chat")...)
	for _, query := range []string{"", "from=610&to=900", "from=-5&to=1e99&width=1", "from=NaN&to=Inf", "from=1799&to=1800", "from=9&to=3"} {
		stretch := s.stretch(id, "0/replicas", query)
		byName := map[string][]float64{}
		for _, series := range stretch.Series {
			byName[series.Name] = series.Values
		}
		for bin, when := range stretch.Times {
			minute := math.Floor((stretch.From + float64(bin)*stretch.Step) / 60)
			holds(t, when, fmt.Sprintf("Mon 2 Mar, 23:%v", 30+minute))
			testkit.Near(t, "requests a second at "+when, byName["requests a second"][bin], (minute+1)/10, 1e-9)
			testkit.Near(t, "replicas at "+when, byName["ready"][bin], 3, 0)
		}
		if len(stretch.Times) < 8 || query == "from=610&to=900" && (stretch.From != 600 || stretch.To != 900) {
			t.Errorf("%q gave %d bins from %v to %v", query, len(stretch.Times), stretch.From, stretch.To)
		}
	}
}

func TestChartsAreDrawnForAWidthAndAtTheirOldAddresses(t *testing.T) {
	s := newSite(t, small)
	charts := "/results/" + s.planned() + "/charts/exact/0/"
	holds(t, s.get(charts+"cost?width=360"), `<svg width="300pt"`, "$105,120")
	for _, kind := range []string{"timeline", "zoom"} {
		holds(t, s.get(charts+kind), `<svg width="780pt"`)
	}
}

func TestASplitEngineShowsEachPool(t *testing.T) {
	testkit.Long(t)
	const pools = `prefill.profile = "llama-70b-fp8-2xh200-vllm"` + "\n" + `decode.profile = "llama-70b-fp8-b200-vllm"`
	s := newSite(t, strings.NewReplacer(`profile = "llama-70b-fp8-2xh200-vllm"`, pools, "replicas = 3", "prefill.replicas = 1\ndecode.replicas = 2").Replace(small))
	holds(t, s.get("/"), "data-gpus=\"h200\nb200\"")
	id := s.planned("engine0.decode.cold_start=7s")
	holds(t, s.shown(id), "The prefill pool of vllm", "The decode pool of vllm")
	inThePagesWords(t, s.shown(id))
	for pool, want := range map[string]float64{"prefill": 1, "decode": 2} {
		testkit.Near(t, pool, s.stretch(id, "0/"+pool, "").Series[0].Values[0], want, 0)
	}
	lacks(t, s.get("/results/"+s.planned("engine0", otherEngine+"=on")+"/scenario.toml"), "prefill", "7s")
}

func TestAFirstLookLeavesTheScenarioAsItWas(t *testing.T) {
	testkit.Long(t)
	text := "version = 2\n" + strings.Replace(small, "kind = \"static\"\nreplicas = 3", `kind = "hpa"`, 1)
	looked := testkit.Must(load.Text("a", []byte(text), nil))
	testkit.Must(plan.FirstLook(t.Context(), looked.Spec, plan.Options{}))
	fresh := testkit.Must(load.Text("a", []byte(text), nil))
	if !reflect.DeepEqual(looked.Strategies[0].Policy, fresh.Strategies[0].Policy) {
		t.Error("the exact plan's search was narrowed too")
	}
}

// stalling has prompts that stall a replica for longer than its short replies can make up.
var stalling = searching("search.split=on", "scenario.slo.ttft=5s", "scenario.slo.tpot=12ms",
	"workload0.scenario.input_tokens=12000", "workload0.scenario.output_tokens=20",
	"workload0.scenario.generate.rate=2", "workload0.scenario.generate.duration=2m")

func TestASplitWinnerGivesEachPoolAndAScenarioThatPlansToItsCost(t *testing.T) {
	testkit.Long(t)
	s := newSite(t, small)
	id := s.planned(stalling...)
	text := s.shown(id)
	holds(t, text, "How to launch each prefill replica", "How to launch each decode replica",
		"prefill on 1 x H200 and decode on 1 x H200 in bf16 $35,040", "Profile for prefill", "Profile for decode", "The prefill pool of", "The decode pool of",
		"It pays: it saves $35,040 a year (50%)")
	inThePagesWords(t, text)

	files := map[string]string{}
	for i, named := range regexp.MustCompile(`as (\S+)\.\n`).FindAllStringSubmatch(s.get("/results/"+id+"/scenario.toml"), -1) {
		files[named[1]] = s.get(fmt.Sprintf("/results/%s/profiles/%d", id, i))
	}
	best := testkit.Must(plan.Run(t.Context(), s.saved(id, files).Spec, plan.Options{})).BestRow()
	if best.Engine.Split == nil {
		t.Error("its scenario's engine is not split")
	}
	holds(t, text, best.Workload.Currency.Amount(best.Bill.Annual)+" a year")
}
