package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// reportDate keeps the date out of every comparison of two reports.
const reportDate = "1772409600"

func TestMain(m *testing.M) {
	if err := os.Setenv("SOURCE_DATE_EPOCH", reportDate); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){"surgeplan": main})
}

// TestScripts runs the commands in testdata as a user would type them.
func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func TestLongScripts(t *testing.T) {
	testkit.Long(t)
	runScripts(t, filepath.Join("testdata", "long"))
}

func runScripts(t *testing.T, folder string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir: folder,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", filepath.Join(testkit.Root(), "examples"))
			env.Setenv("DATA", filepath.Join(testkit.Root(), "..", "shared", "data"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "data" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			_, err := os.Stat(filepath.Join(testkit.Root(), "..", "shared", "data"))
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "field": field, "narrow": narrow},
	})
}

// status N ARGS... runs surgeplan and checks its exit status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec("surgeplan", args[1:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
}

// field PATH WANT [MARGIN] checks a value in the JSON on standard output.
func field(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(args[0], ".") {
		found := false
		switch v := value.(type) {
		case map[string]any:
			value, found = v[key]
		case []any:
			if i, err := strconv.Atoi(key); err == nil && i < len(v) {
				value, found = v[i], true
			}
		}
		if !found {
			ts.Fatalf("%s has no %s", args[0], key)
		}
	}
	got, isNumber := value.(float64)
	if want, err := strconv.ParseFloat(args[1], 64); err == nil && isNumber {
		margin, _ := strconv.ParseFloat(strings.Join(args[2:], ""), 64)
		if math.Abs(got-want) <= margin {
			return
		}
	} else if value == nil && args[1] == "null" || fmt.Sprint(value) == args[1] {
		return
	}
	ts.Fatalf("%s is %v, want %s", args[0], value, args[1:])
}

// narrow checks that standard output fits 100 columns.
func narrow(ts *testscript.TestScript, _ bool, _ []string) {
	for line := range strings.SplitSeq(ts.ReadFile("stdout"), "\n") {
		if utf8.RuneCountInString(line) > 100 {
			ts.Fatalf("too wide: %s", line)
		}
	}
}
