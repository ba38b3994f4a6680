// Compiling chromedp again for the race detector would take most of a minute.
//go:build !race

package web

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// tab is the page in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// startChromium returns a browser for openTab. It can reach only loopback addresses. It has no
// animations, which are costly to draw without a GPU.
func startChromium(t *testing.T) context.Context {
	path, _ := exec.LookPath("chromium")
	if path = cmp.Or(os.Getenv("SURGEPLAN_CHROMIUM"), path); path == "" {
		t.Skip("needs chromium on the path, or SURGEPLAN_CHROMIUM")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("force-prefers-reduced-motion", true), chromedp.Flag("process-per-site", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 8*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	tab{t, ctx}.do()
	return ctx
}

// openTab opens a page at a laptop's size. The test fails if a script on it fails, or if it fetches from elsewhere.
func openTab(chromium context.Context, t *testing.T, url string) tab {
	ctx, stop := chromedp.NewContext(chromium)
	t.Cleanup(stop)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1366, 800), chromedp.Navigate(url))
	b.watch()
	t.Cleanup(func() {
		const slips = `[...slips, ...performance.getEntriesByType("resource").map(r => r.name).filter(name => !name.startsWith(location.origin))].join("\n")`
		if found := b.value(slips); found != "" {
			t.Error(found)
		}
	})
	return b
}

func (b tab) watch() {
	b.is(`(window.slips = [], ["error", "unhandledrejection", "securitypolicyviolation"].forEach(kind => addEventListener(kind, e => slips.push(e.type + " " + (e.message ?? e.reason)))), true)`)
}

// value returns an expression as text.
func (b tab) value(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return text
}

// on calls a function of the first element that a selector finds.
func (b tab) on(selector, function string) {
	b.t.Helper()
	b.is(fmt.Sprintf(`(e => e?.checkVisibility() && ((%s)(e), true))(document.querySelector(%q))`, function, selector))
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.on(selector, "e => e.click()")
}

func byID(id string) string { return fmt.Sprintf("[id=%q]", id) }

// set gives a field or a menu a value, as an edit would.
func (b tab) set(id, value string) {
	b.t.Helper()
	b.on(byID(id), fmt.Sprintf(`e => (e.value = %q, e.dispatchEvent(new Event("input", {bubbles: true})))`, value))
}

func (b tab) choose(id, name, content string) {
	b.t.Helper()
	b.do(chromedp.SetUploadFiles(chromedp.CSS(byID(id)), []string{testkit.Write(b.t, name, content)}))
}

// unfoldAll opens every folded section.
func (b tab) unfoldAll() {
	b.is(`(document.querySelectorAll("details").forEach(fold => fold.open = true), true)`)
}

// drawn waits for every chart in view.
func (b tab) drawn() {
	b.t.Helper()
	b.is(`[...document.querySelectorAll(".chart img, .plot")].filter(e => e.checkVisibility()).every(e => e.matches("img")
		? e.complete && e.src.endsWith("=" + e.parentElement.clientWidth) : e.firstChild?.getAttribute("width") == e.clientWidth)`)
}

// downloads makes the tab save its downloads, and returns a function that waits for one by its name.
func (b tab) downloads() func(name string) string {
	folder := b.t.TempDir()
	b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, browser.SetDownloadBehavior,
			browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder})
		return err
	}))
	return func(name string) string {
		b.t.Helper()
		for range 2400 {
			if data, err := os.ReadFile(filepath.Join(folder, name)); err == nil && len(data) > 0 {
				return string(data)
			}
			time.Sleep(100 * time.Millisecond)
		}
		b.t.Fatalf("%s was not saved: %s", name, b.value("document.getElementById('notice').innerText"))
		return ""
	}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// is waits for an expression to be true.
func (b tab) is(expression string) {
	b.t.Helper()
	for range 2400 {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if err != nil {
			b.t.Fatalf("%s: %v", expression, err)
		}
		if ok {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.t.Fatalf("%s is never true of:\n%s", expression, testkit.Must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))))
}

// shows waits for the page to reach a state, with some text in view in an element.
func (b tab) shows(state, selector, text string) {
	b.t.Helper()
	b.is(fmt.Sprintf(`document.body.dataset.state == %q && (e => e?.checkVisibility() && e.innerText.includes(%q))(document.querySelector(%q))`, state, text, selector))
}

// tabTo presses Tab until an element has the focus.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	for range 150 {
		if testkit.Must(chromedp.Run(b.ctx, chromedp.Evaluate[bool](fmt.Sprintf("document.activeElement.matches(%q)", selector)))) {
			return
		}
		b.press(kb.Tab)
	}
	b.t.Fatalf("Tab never reaches %s", selector)
}

func (b tab) press(keys string) { b.do(chromedp.KeyEvent(keys)) }

// fill types over a field's text.
func (b tab) fill(name, text string) {
	b.t.Helper()
	b.tabTo(byID(name))
	b.is(`(document.activeElement.select(), true)`)
	b.press(text)
}

// waitFor waits until the tab has an address. Until then, the page that it would be asked on may be going away.
func (b tab) waitFor(address string) {
	b.t.Helper()
	for range 2400 {
		if at, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body && location.href`)); err == nil && at == address {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.t.Fatalf("the tab never reaches %s", address)
}
