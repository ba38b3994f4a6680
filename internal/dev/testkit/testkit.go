// Package testkit holds the few helpers that tests in several packages share.
package testkit

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// RunSeeded runs a package's tests with rapid seeded, so that they repeat.
// -rapid.seed and -rapid.checks on the command line still ask for others.
func RunSeeded(m *testing.M, checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Write saves text in a new temporary folder and returns its path.
func Write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// start is the folder of the package under test, read before any test moves away from it.
var start, _ = os.Getwd()

// Root returns the top folder of the checkout. It does not use the source's path, which -trimpath removes.
func Root() string {
	folder := start
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

// Data returns a path under the public data beside the checkout, and skips the test if that is absent.
func Data(t testing.TB, path string) string {
	t.Helper()
	folder := filepath.Join(Root(), "..", "shared", "data")
	if _, err := os.Stat(folder); err != nil {
		t.Skip("needs the public data in ../shared/data, which is not part of the project")
	}
	return filepath.Join(folder, path)
}

// LongVariable names the environment variable that turns on the tests that take minutes.
const LongVariable = "SURGEPLAN_LONG_TESTS"

// Long skips a test that takes minutes, unless those were asked for.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv(LongVariable) == "" {
		t.Skipf("takes minutes; set %s=1 to run it, as .ci/run does", LongVariable)
	}
}

// Must returns a value that a test cannot go on without.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Near checks that got is within a share of want.
func Near(t testing.TB, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)+1e-12) {
		t.Errorf("%s is %v, want %v within %v%%", what, got, want, 100*share)
	}
}

// BadInput checks that err is one that a user can fix, and holds each of the fragments.
func BadInput(t testing.TB, err error, fragments ...string) {
	t.Helper()
	if !diag.Is(err) {
		t.Errorf("got %v, want an input error with %q", err, fragments)
		return
	}
	for _, fragment := range fragments {
		if !strings.Contains(err.Error(), fragment) {
			t.Errorf("the error lacks %q: %v", fragment, err)
		}
	}
}
