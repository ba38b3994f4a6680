//go:build !race

package web

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// TestThePageInChromium does what a new user would. Its parts share one browser, since starting one is slow.
func TestThePageInChromium(t *testing.T) {
	testkit.Long(t)
	chromium := startChromium(t)
	for _, c := range []struct {
		name, scenario string
		steps          func(site, tab)
	}{
		{"work survives", small, workSurvives},
		{"an address is only text", small, anAddressIsOnlyText},
		{"uploads", small, uploadsAreReadAfresh},
		{"bad values", small, badValuesKeepTheResult},
		{"comparisons", small, comparisonsAreComplete},
		{"downloads", small, downloadsGiveAFileOrAMessage},
		{"the whole job", "version = 2\n" + small, theWholeJob},
		{"timeline", small, aTimelineIsReadAndZoomed},
		{"search", small, aModelIsSearchedFor},
		{"several workloads", twoWorkloads, severalWorkloadsAreShown},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, c.scenario)
			b := openTab(chromium, t, s.url)
			b.shows("done", ".now", "$")
			c.steps(s, b)
		})
	}
}

func (b tab) upload(name, content string) {
	b.click("[name=workload0][value=upload]")
	b.choose("workload0.file", name, content)
}

// accessible runs axe-core's checks on the page as it is, with every section open.
func (b tab) accessible() {
	b.t.Helper()
	path := os.Getenv("SURGEPLAN_AXE")
	if path == "" {
		b.t.Log("accessibility is not checked without axe-core's axe.min.js, named by SURGEPLAN_AXE")
		return
	}
	if b.value("window.axe") == "undefined" {
		testkit.Must(chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(testkit.Must(os.ReadFile(path)))+";true")))
	}
	b.is(`(document.querySelectorAll("main details").forEach(fold => fold.open = true), true)`)
	b.drawn()
	const check = `axe.run({preload: false, resultTypes: ["violations"]}).then(found => found.passes.length < 20 ? "hardly anything was checked" :
		found.violations.flatMap(rule => rule.nodes.map(node => rule.id + " " + node.target + ": " + node.failureSummary)).join("\n"))`
	if found := testkit.Must(chromedp.Run(b.ctx, chromedp.Evaluate[string](check, chromedp.EvalAwaitPromise))); found != "" {
		b.t.Error(found)
	}
}

func workSurvives(s site, b tab) {
	b.upload("monday.csv", threeRequests)
	b.set("scenario.slo.attainment", "95%")
	b.shows("done", ".lead", "3 requests over 60 s, with no spikes. SLO: 95%")
	b.click("#pin")
	b.shows("done", "#pin", "Unpin")
	b.set("price0.on_demand", "3")
	b.click("#kind-hpa")
	b.click("#strategy0")
	allIsThere := func(b tab) {
		b.shows("done", ".now", "vllm with hpa")
		b.shows("done", ".lead", "3 requests over 60 s, with no spikes. SLO: 95%")
		b.shows("done", ".card.then", "On demand from 2 to 3")
		b.shows("done", ".file", "monday.csv")
		b.shows("done", ".file .note", "Read as 3 requests")
		b.is(`document.getElementById("price0.on_demand").value == "3" && !document.getElementById("strategy0").checked`)
	}
	allIsThere(b)
	address, runs := b.value("location.href"), s.results.count()

	b.click("#to-warnings")
	b.do(chromedp.Reload())
	allIsThere(b)
	b.do(chromedp.Navigate(s.url + "/icon.svg"))
	b.is(`(history.back(), true)`)
	b.waitFor(address)
	allIsThere(b)
	if again := s.results.count() - runs; again > 0 {
		b.t.Errorf("coming back took %d runs, although the server had the result", again)
	}
	b.watch()
	allIsThere(openTab(b.ctx, b.t, address))
}

func anAddressIsOnlyText(s site, b tab) {
	const hostile = `<img src=x id=slip>`
	file := testkit.Write(b.t, "private.csv", threeRequests)
	query := url.Values{
		"scenario.slo.ttft": {hostile}, "workload0": {"upload"}, "workload0.file": {file}, "workload0.upload.column": {hostile},
		"pinned": {"../.."}, "form": {"other"}, "search.model": {file}, "length": {"1"},
	}
	b.do(chromedp.Navigate(s.url + "/?" + query.Encode()))
	b.watch()
	b.shows("invalid", "#problems", hostile)
	b.shows("invalid", byID("workload0.file-error"), "no longer holds this file")
	b.shows("invalid", "#notice", "were left out")
	b.is(`!document.getElementById("slip") && document.getElementById("search.model").value == ""`)

	b.do(chromedp.Navigate(s.url + "/?for=other&price0.on_demand=4"))
	b.watch()
	b.shows("done", "#notice", "another scenario")
}

func uploadsAreReadAfresh(_ site, b tab) {
	b.upload("grafana.csv", grafanaExport)
	b.shows("invalid", byID("workload0.upload.column-error"), "Set “Column of requests”")
	b.shows("invalid", ".preview", "pod <b>a</b>\t2 · 2 · 2")
	const choices = `[...document.getElementById("workload0.upload.column").options].map(o => o.text).join("|")`
	if got, want := b.value(choices), "as detected|Time|pod <b>a</b>|pod b|p99 latency|all of them, summed"; got != want {
		b.t.Errorf("the columns on offer are %q, want %q", got, want)
	}
	inThePagesWords(b.t, b.value("document.body.innerText"))
	b.accessible()
	b.set("workload0.upload.column", "column 2")
	b.set("workload0.upload.series", "rate")
	b.set("workload0.upload.preset", "chat")
	b.shows("done", ".file .note", "Read as 360 requests over 3 min")

	// As rates, which the first file's values were, these counts would be 60 times the traffic.
	b.choose("workload0.file", "counts.csv", "timestamp,requests,mean_input_tokens,mean_output_tokens\n0,480,100,10\n60,480,100,10\n")
	b.shows("done", ".lead", "960 requests")
	b.shows("done", "#notice", "were cleared")
	b.is(`!location.search.includes("series") && document.getElementById("workload0.upload.series").value == ""`)
}

func badValuesKeepTheResult(_ site, b tab) {
	b.set("scenario.slo.tpot", "50ms")
	b.set("scenario.slo.ttft", "")
	b.shows("done", ".lead", "within 2 s TTFT and 50 ms TPOT")
	b.is(`document.getElementById("scenario.slo.ttft").matches(":placeholder-shown[placeholder='2s']")`)

	b.set("scenario.slo.ttft", "1ms")
	b.shows("invalid", byID("scenario.slo.ttft-error"), "Even when idle, vllm needs")
	b.shows("invalid", ".stale .now", "$105,120")

	b.set("scenario.slo.ttft", "soon")
	b.set("scenario.slo.tpot", "50")
	b.set("price0.reserved", "-1")
	b.set("scenario.slo.attainment", "99%")
	b.shows("invalid", byID("scenario.slo.tpot-error"), "did you mean 50ms?")
	b.is(`document.querySelectorAll("#problems p").length == 3 && document.querySelectorAll(".error:not([hidden])").length == 3`)
	b.accessible()
}

func comparisonsAreComplete(_ site, b tab) {
	const smallModel = "profile-llama-8b-fp8-h200-sglang"
	b.shows("done", ".breakevens", "none with one engine")
	b.click("#pin")
	b.shows("done", "#pin", "Unpin")
	b.unfoldAll()
	b.click("[name=workload0][value=preset]")
	b.set("workload0.preset.preset", "code")
	b.set("workload0.preset.generate.duration", "10m")
	b.set("workload0.preset.generate.spikes_per_day", "")
	b.click(byID(otherEngine))
	b.click(byID(smallModel))
	b.set(smallModel+".cold_start", "45s")
	b.shows("done", ".changes", "llama-8b-fp8-h200-sglang: Cold start is now 45s")
	b.shows("done", ".changes", "Preset is now code")
	b.shows("done", ".now .choice", "llama-8b")
	b.shows("done", ".now .caution", "different models")
	// The small model is both faster and sooner than the others, so it crosses neither.
	b.shows("done", ".breakevens", "llama-8b-fp8-h200-sglang leads vllm from the start")
	b.is(`document.querySelectorAll(".breakevens li").length == 3`)
}

func downloadsGiveAFileOrAMessage(s site, b tab) {
	saved := b.downloads()
	b.set("price0.on_demand", "cheap")
	b.shows("invalid", "#problems", "cheap")
	b.click("#get-scenario")
	holds(b.t, saved("scenario.toml"), "on_demand = 2")
	b.shows("invalid", "#notice", "not of the settings as they are now")

	// The next run waits for a slot, so the result shown is one that is being replaced.
	for range maxRunning {
		s.running <- struct{}{}
	}
	b.set("price0.on_demand", "3")
	b.shows("running", "#status", "Waiting")
	b.click("#get-workbook")
	holds(b.t, saved("report.xlsx"), "xl/workbook.xml")

	res, _ := s.results.get(b.value(`document.getElementById("result").dataset.id`))
	res.finished.Store(nil)
	b.click("#get-report")
	b.shows("running", "#notice", "Not downloaded. The run of this result was stopped")
	for range keptResults {
		s.results.add(res)
	}
	b.click("#get-scenario")
	b.shows("running", "#notice", "Not downloaded. The server no longer holds")
}

// spikySeries has 1 request a second for three hours, and 6 in the ten minutes from 10:30.
func spikySeries() string {
	series := "timestamp,requests,mean_input_tokens,mean_output_tokens\n"
	for minute := range 180 {
		requests := 60
		if minute/10 == 9 {
			requests = 360
		}
		series += fmt.Sprintf("2026-03-02 %02d:%02d:00,%d,500,50\n", 9+minute/60, minute%60, requests)
	}
	return series
}

func theWholeJob(_ site, b tab) {
	saved := b.downloads()
	b.upload("monday.csv", strings.Join(strings.SplitAfter(spikySeries(), "\n")[:11], ""))
	b.choose("today.file", "hpa.yaml", hpa)
	b.shows("done", ".card.today", "$175,200")
	b.shows("done", ".now .range", "in 8 of 10 futures")
	b.shows("done", ".now .verdict", "chance of meeting the SLO")
	b.shows("done", ".now .saving", "less than today")
	b.shows("done", ".diff .removed", "minReplicas: 5")
	b.click("#get-manifest-0")
	holds(b.t, saved("hpa.yaml"), "# Ours.", "minReplicas: 1\n")
	b.accessible()
	inThePagesWords(b.t, b.value(`[...document.querySelectorAll("main :is(p, li, dd, td)")].map(e => e.innerText).join("\n")`))

	b.onAPhone(".now .choice", ".now .figure", ".now .verdict")
	b.accessible()
	b.click(byID("today.file-remove"))
	b.shows("done", ".now", "vllm with fixed")
	b.is(`!document.querySelector(".today, .patch")`)
}

// onAPhone checks that some things are on the first screen, that nothing is wider than it, and that no chart is shrunk.
func (b tab) onAPhone(first ...string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 560))
	b.is(`(scrollTo(0, 0), true)`)
	for _, selector := range first {
		b.is(fmt.Sprintf(`(box => box.top >= 0 && box.bottom <= innerHeight)(document.querySelector(%q).getBoundingClientRect())`, selector))
	}
	b.drawn()
	b.is(`document.documentElement.scrollWidth <= 360`)
	b.is(`[...document.querySelectorAll(".chart img")].filter(e => e.checkVisibility()).every(e => e.naturalWidth > 0 && e.naturalWidth < 1.15 * e.width)`)
}

func aTimelineIsReadAndZoomed(_ site, b tab) {
	const whole, spike = "09:00:00 to Mon 2 Mar, 12:00:00", "10:15:00 to Mon 2 Mar, 10:55:00"
	b.upload("monday.csv", spikySeries())
	b.shows("done", ".stretch", whole)
	b.on(".plot", "e => e.scrollIntoView({block: 'center'})")
	var left, width, y float64
	const measure = `(e => [e.x1.baseVal.value + e.ownerSVGElement.getBoundingClientRect().left, e.x2.baseVal.value - e.x1.baseVal.value,
		e.ownerSVGElement.getBoundingClientRect().top + 100].join(" "))(document.querySelector(".plot .grid"))`
	testkit.Must(fmt.Sscan(b.value(measure), &left, &width, &y))
	at := func(minute float64) float64 { return left + width*minute/180 }

	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at(30.5), y))
	b.shows("done", ".readout", "09:30")
	b.shows("done", ".readout", "1 requests a second")
	b.do(chromedp.MouseClickXY(at(95), y))
	b.shows("done", ".stretch", spike)
	b.shows("done", ".readout", "6 requests a second")
	b.press(kb.Escape)
	b.shows("done", ".stretch", whole)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, at(60.5), y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, at(120.5), y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	b.is(`/^Mon 2 Mar, 10:00:\d\d to Mon 2 Mar, 11:00/.test(document.querySelector(".stretch").innerText)`)

	b.on("#pin", "e => e.focus()")
	b.tabTo("[data-zoom=worst]")
	b.press(kb.Enter)
	b.shows("done", ".stretch", spike)
	b.tabTo(".plot")
	b.press(kb.Home + kb.ArrowRight + kb.ArrowRight)
	b.is(`document.activeElement.ariaValueText.startsWith("Mon 2 Mar, 10:15:30: 3 ready")`)
	b.press(kb.PageUp + "+")
	b.is(`/^Mon 2 Mar, 10:12:\d\d to Mon 2 Mar, 10:26/.test(document.querySelector(".stretch").innerText)`) // a third, around 10:19:30

	b.set("price0.on_demand", "3")
	b.shows("done", ".now", "$157,680")
	b.shows("done", ".stretch", "10:12")
}

func aModelIsSearchedFor(_ site, b tab) {
	b.click("[name=mode][value=search]")
	b.shows("invalid", byID("search.model-error"), "Choose the model")
	b.set("search.model", "Qwen/Qwen3-8B")
	b.click(byID("search.engine-sglang"))
	b.click(byID("search.engine-trtllm"))
	b.shows("done", ".now", "vllm on 1 x H200")
	b.shows("done", ".command", "Qwen/Qwen3-8B")
	b.accessible()
	b.onAPhone(".now .choice", ".now .figure", ".now .verdict")
}

func severalWorkloadsAreShown(_ site, b tab) {
	b.set("scenario.cluster.h200.gpus", "4")
	b.shows("done", ".card.cluster", "The quota of 4 x H200 holds")
	b.shows("done", ".now", "$70,080")
	b.shows("done", ".readout", "4 quota")
	b.click(".overview a")
	b.shows("done", "#detail-0 .ranking", "vllm with static")
	b.accessible()
	b.onAPhone(".now .figure", ".now .verdict")
}
