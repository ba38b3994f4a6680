// Package imports_test holds the module's packages to the directions in allowed.txt.
package imports_test

import (
	_ "embed"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

const module = "github.com/surgeplan/surgeplan/"

//go:embed allowed.txt
var allowed string

func matches(pattern, name string) bool {
	parent, wide := strings.CutSuffix(pattern, "/*")
	return pattern == "*" || name == parent || wide && strings.HasPrefix(name, parent+"/")
}

// ruleFor returns the patterns that a package may import.
func ruleFor(name string) (patterns []string, found bool) {
	for line := range strings.Lines(allowed) {
		subject, rest, _ := strings.Cut(line, ":")
		if matches(subject, name) {
			return append(strings.Fields(rest), "diag", "units", "request", "serving"), true
		}
	}
	return nil, false
}

func mayImport(from, to string) bool {
	patterns, _ := ruleFor(from)
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, to) })
}

func TestImportsFollowTheTree(t *testing.T) {
	checked := 0
	err := fs.WalkDir(os.DirFS(testkit.Root()), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == "." {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" {
			return fs.SkipDir
		}
		// A folder without Go files is an error to ImportDir, and has no imports.
		p, _ := build.ImportDir(filepath.Join(testkit.Root(), path), 0)
		from := strings.TrimPrefix(path, "internal/")
		if _, found := ruleFor(from); !found && len(p.GoFiles) > 0 {
			t.Errorf("%s has no line in internal/dev/imports/allowed.txt", from)
		}
		for _, imported := range p.Imports {
			own, ours := strings.CutPrefix(imported, module)
			if !ours {
				continue
			}
			checked++
			if to := strings.TrimPrefix(own, "internal/"); !mayImport(from, to) {
				t.Errorf("%s imports %s, which internal/dev/imports/allowed.txt does not allow", from, to)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func TestTheRulesForbidWhatTheDesignDoes(t *testing.T) {
	for _, pair := range [][2]string{
		{"tune", "strategy"},
		{"simcore/exact", "finance"},
		{"simcore/exact", "simcore/fluid"},
		{"simcore/pool", "input/textfile"},
		{"scenario", "scenario/load"},
		{"report/text", "plan"},
		{"report", "simcore/exact"},
		{"model", "traces"},
	} {
		if mayImport(pair[0], pair[1]) {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}
