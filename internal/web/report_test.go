//go:build !race

package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/report"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// crowded gives a first page each of its parts: several workloads, a quota that runs out, purchases in stages,
// cash in advance, a signed commitment and fixed costs.
const crowded = `version = 2
confidence = 0
slo = { ttft = "2s", tpot = "50ms", worst_hour = 0.9 }
stress = { seeds = 0, growth = [] }
workload = [%s]
engine = [{ name = "llama-70b-on-vllm", profile = %q, fixed_costs = { staff = 50000 } }]
strategy = [{ kind = "static" }]
cluster.h200.gpus = 16
price.h200 = { reserved = 2.5, upfront = 0.5 }
commitment = [{ gpu = "h200", gpus = 4, price = 3, months_left = 5 }]
forecast = { monthly_growth = 0.15, monthly_growth_range = [0.1, 0.2], start = 2027-09-01 }
`

func crowdedReport(t *testing.T) []byte {
	var workloads []string
	for i := range 6 {
		workloads = append(workloads, fmt.Sprintf(`{ name = "customer-support-%d", input_tokens = 2000, `+
			`output_tokens = 100, generate = { duration = "2m", rate = 1 } }`, i))
	}
	text := fmt.Appendf(nil, crowded, strings.Join(workloads, ", "), catalog.ExampleProfiles[0])
	p := testkit.Must(plan.Run(t.Context(), testkit.Must(load.Text("s.toml", text, nil)).Spec, plan.Options{Jobs: 2}))
	if err := p.Extend(t.Context(), plan.Options{Jobs: 2}); err != nil {
		t.Fatal(err)
	}
	return testkit.Must(report.HTML(t.Context(), p.Plan, 2))
}

func TestTheReportPrintsAndFitsAPhone(t *testing.T) {
	testkit.Long(t)
	chromium, page := startChromium(t), crowdedReport(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) }))
	t.Cleanup(server.Close)
	b := openTab(chromium, t, server.URL)
	b.accessible()
	const settled = `[...document.images].every(image => image.complete && image.naturalWidth > 0)`
	const overflow = `document.documentElement.scrollWidth > document.documentElement.clientWidth`

	b.do(chromedp.EmulateViewport(390, 844))
	b.is(settled + ` && document.images[0].naturalWidth < 600`)
	if b.value(overflow) != "false" {
		t.Error("a phone has to scroll sideways")
	}

	// Within the margins, A4 is 680 pixels wide, and the shorter US Letter is 950 high.
	b.do(chromedp.EmulateViewport(680, 950), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
		return err
	}))
	b.is(settled + ` && document.images[0].naturalWidth > 600`)
	const end = `document.querySelector("h2").getBoundingClientRect().top`
	if b.value(end+" <= 950") != "true" {
		t.Errorf("in print the first page is %s pixels high", b.value(end))
	}
	if b.value(overflow) != "false" {
		t.Error("the report is wider than the paper")
	}
	if got := b.value(`[...document.querySelectorAll("h2")].map(h => getComputedStyle(h).breakBefore)`); got != "page,page,page,page" {
		t.Errorf("the sections start at %s", got)
	}
}
