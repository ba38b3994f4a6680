//go:build !race

package web

import (
	"bytes"
	"flag"
	"image/png"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

var takePicture = flag.Bool("picture", false, "write docs/page.png")

// TestPicture takes the manual's picture of the page, and otherwise checks that it is small.
func TestPicture(t *testing.T) {
	path := filepath.Join(testkit.Root(), "docs", "page.png")
	if *takePicture {
		if err := os.WriteFile(path, picture(t), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if size := testkit.Must(os.Stat(path)).Size(); size >= 200_000 {
		t.Errorf("the picture has %d bytes, which is too much for the README's first screen", size)
	}
}

// picture is of the sample's traffic and manifest on vLLM.
func picture(t *testing.T) []byte {
	sample := filepath.Join(testkit.Root(), "examples", "sample")
	base := testkit.Must(load.File(filepath.Join(sample, "scenario.toml"), nil))
	s := testkit.Must(New(base, Options{Name: "scenario.toml", Jobs: runtime.GOMAXPROCS(0), MaxRequests: 1e7, MaxUpload: Megabyte}))
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.Close()
		_ = s.Close()
	})
	b := openTab(startChromium(t), t, server.URL+"/?engine1=off")
	b.do(chromedp.EmulateViewport(1366, 776))
	b.choose("today.file", "hpa.yaml", string(testkit.Must(os.ReadFile(filepath.Join(sample, "hpa.yaml")))))
	b.shows("done", ".card.today .settings", "replica")
	b.drawn()
	screen := testkit.Must(png.Decode(bytes.NewReader(testkit.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())))))
	var smaller bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&smaller, screen); err != nil {
		t.Fatal(err)
	}
	return smaller.Bytes()
}
