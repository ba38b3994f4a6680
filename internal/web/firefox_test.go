//go:build unix

package web

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// firefoxPreferences keep it from looking up any host, and from starting what the test does not need.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// TestThePageInFirefox needs no driver: the page gains testdata/smoke.js, which uses it and posts a verdict.
func TestThePageInFirefox(t *testing.T) {
	testkit.Long(t)
	path, _ := exec.LookPath("firefox-esr")
	if path = cmp.Or(os.Getenv("SURGEPLAN_FIREFOX"), path); path == "" {
		t.Skip("needs firefox-esr on the path, or SURGEPLAN_FIREFOX")
	}
	verdicts := make(chan string, 8)
	server := httptest.NewServer(withSmokeTest(newSite(t, small), verdicts))
	defer server.Close()

	profile := filepath.Dir(testkit.Write(t, "user.js", firefoxPreferences))
	firefox := exec.Command(path, "--headless", "--no-remote", "--profile", profile, server.URL+"/?price0.on_demand=3")
	firefox.Env = append(os.Environ(), "HOME="+profile)
	firefox.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that its helpers can be ended with it
	if err := firefox.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = syscall.Kill(-firefox.Process.Pid, syscall.SIGKILL)
		_ = firefox.Wait() // which reports the kill
	}()
	select {
	case verdict := <-verdicts:
		if verdict != "passed" {
			t.Error(verdict)
		}
	case <-time.After(5 * time.Minute):
		t.Error("Firefox never ran the page")
	}
}

func withSmokeTest(page http.Handler, verdicts chan<- string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", page)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		page.ServeHTTP(w, r)
		_, _ = io.WriteString(w, `<script type="module" src="/smoke.js"></script>`)
	})
	mux.Handle("GET /smoke.js", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("POST /verdict", func(_ http.ResponseWriter, r *http.Request) {
		verdicts <- strings.TrimSpace(string(testkit.Must(io.ReadAll(r.Body))))
	})
	return mux
}
