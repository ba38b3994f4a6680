// Compiling chromedp again for the race detector would take most of a minute.
//go:build !race

package web

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// TestInABrowser does all but choose a file by keyboard.
func TestInABrowser(t *testing.T) {
	const hostile = `<img src=x id=slip>&amp;`
	s := newSite(t, strings.Replace(small, `"vllm"`, `"`+hostile+`"`, 1))
	b := openTab(startChromium(t), t, s.url)
	b.shows("done", ".now", "$105,120")
	b.shows("done", "#stage", "Exact result")
	b.shows("done", ".choice", hostile+" with fixed")
	b.is(`!document.getElementById("slip") && document.querySelector(".chart img").naturalWidth > 0`)

	b.tabTo("#pin")
	b.press(kb.Enter)
	b.shows("done", "#pin:focus", "Unpin")
	b.fill("price0.on_demand", "3")
	b.shows("done", ".now", "+$52,560 a year against the pinned")
	b.shows("done", ".card.then", "$105,120")
	b.is(`document.activeElement.id == "price0.on_demand" && document.querySelectorAll(".downloads a[href]").length == 3`)
	holds(t, s.get(testkit.Must(chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.getElementById("get-scenario").pathname`)))), "on_demand = 3")

	b.fill("scenario.slo.attainment", "99"+kb.Enter)
	b.shows("invalid", `[aria-invalid] ~ [id="scenario.slo.attainment-error"]`, "did you mean 99%?")
	b.shows("invalid", ".stale .earlier", "earlier settings")
	b.fill("scenario.slo.attainment", "95%")
	b.shows("done", ".lead", "95% of requests")
	b.is(`!document.querySelector("[aria-invalid], .stale") && document.getElementById("problems").hidden`)

	b.tabTo("#kind-hpa")
	b.press(" ")
	b.shows("done", ".ranking", "with hpa")
	changesCancelRuns(s, b)
	otherTraffic(b)

	b.do(chromedp.EmulateViewport(360, 740))
	b.is(`document.documentElement.scrollWidth <= 360 && [...document.querySelectorAll("main td")].every(cell => cell.getBoundingClientRect().right <= 360)`)
	b.tabTo("[type=reset]")
	b.press(kb.Enter)
	b.shows("done", ".card.then", "no change")
}

func changesCancelRuns(s site, b tab) {
	before := s.settled()
	b.tabTo("[data-is=scenario] summary")
	b.press(kb.Enter)
	b.fill("workload0.scenario.generate.duration", "30d"+kb.Enter)
	b.shows("running", "#stage", "Quick estimate")
	b.is(`document.getElementById("progress").checkVisibility() && document.getElementById("progress").value > 0`)
	b.fill("workload0.scenario.generate.duration", "20m"+kb.Enter)
	b.shows("done", ".lead", "over 20 min")
	if exact := s.settled() - before; exact != 1 {
		b.t.Errorf("%d runs reached an exact result, want only the later", exact)
	}
}

func otherTraffic(b tab) {
	b.tabTo("[value=scenario]")
	b.press(kb.ArrowRight)
	b.fill("workload0.preset.generate.duration", "2h"+kb.Enter)
	b.shows("done", ".lead", "over 2 h")
	b.tabTo("[value=preset]")
	b.press(kb.ArrowRight)
	b.shows("invalid", `[id="workload0.file-error"]`, "Choose a file")
	b.choose("workload0.file", "monday.csv", threeRequests)
	b.shows("done", ".lead", "3 requests over 60 s")
	b.shows("done", ".card.then", "Traffic from chat to monday.csv")
}
