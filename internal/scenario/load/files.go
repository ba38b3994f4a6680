package load

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/rawfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// stdin is the path of standard input.
const stdin = "-"

// files is a scenario's view of the file system. It remembers every answer, so each reading sees the same files.
type files struct {
	folder  string
	uploads map[string]string
	unsaved map[string]*model.Profile // by the paths that a scenario gives them
	answers sync.Map                  // a function that gives the answer, by the question

	mutex sync.Mutex
	paths []string // of what was read, in order
}

// once returns what ask gave when the question was first put. An error is not remembered.
func once[T any](f *files, question string, ask func() (T, error)) (T, error) {
	stored, _ := f.answers.LoadOrStore(question, sync.OnceValues(ask))
	answer, err := stored.(func() (T, error))()
	if err != nil {
		f.answers.Delete(question)
	}
	return answer, err
}

// readOnce is once for the content of a file, in the form that kind names.
func readOnce[T any](f *files, kind, path string, read func(path string) (T, error)) (T, error) {
	return once(f, kind+" "+path, func() (T, error) {
		content, err := read(cmp.Or(f.uploads[path], path))
		if d, found := diag.As(err); found && f.uploads[path] != "" {
			d.File = path
		}
		if err == nil {
			f.mutex.Lock()
			defer f.mutex.Unlock()
			f.paths = append(f.paths, path)
		}
		return content, err
	})
}

// Files lists the files that the scenario has read, under any overrides so far. No output may replace them.
func (s *Scenario) Files() []string {
	s.files.mutex.Lock()
	defer s.files.mutex.Unlock()
	return slices.Clone(s.files.paths)
}

// nameInputs records what was read. A report is forwarded, so it gets no folder's name.
func (s *Scenario) nameInputs() {
	var names []string
	for _, path := range s.Files() {
		if path == stdin {
			names = append(names, "standard input")
		} else if path != s.document.Name {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if name := cmp.Or(s.document.Name, s.document.SavedAs); name != "" {
		names = slices.Insert(names, 0, filepath.Base(name))
	}
	s.Inputs = scenario.Inputs{Names: names, Overrides: len(s.document.Overrides)}
}

// Piped reports whether some traffic came from a pipe, which a scenario that is loaded anew would find empty.
func (s *Scenario) Piped() bool {
	return slices.ContainsFunc(s.Files(), func(path string) bool {
		info, err := s.files.stat(path)
		return path == stdin || err == nil && !info.Mode().IsRegular()
	})
}

func (f *files) stat(path string) (fs.FileInfo, error) {
	return once(f, "stat "+path, func() (fs.FileInfo, error) { return os.Stat(path) })
}

func (f *files) exists(path string) bool {
	info, err := f.stat(path)
	return err == nil && !info.IsDir()
}

// resolve finds a path in the scenario, whichever system wrote it.
func (f *files) resolve(written string) string {
	if f.uploads[written] != "" {
		return written
	}
	path := f.join(filepath.FromSlash(written))
	if slashed := f.join(strings.ReplaceAll(written, `\`, "/")); !f.exists(path) && f.exists(slashed) {
		return slashed
	}
	return path
}

func (f *files) join(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.folder, path)
}

// expand finds the traffic files of a path that may hold wildcards.
func (f *files) expand(written string) []string {
	if written == stdin || f.uploads[written] != "" {
		return []string{written}
	}
	path := f.resolve(written)
	// What is no pattern is taken as a name.
	matches, _ := once(f, "glob "+path, func() ([]string, error) { return filepath.Glob(path) })
	if f.exists(path) || matches == nil {
		return []string{path}
	}
	return matches
}

// raw opens a file as bytes that can be read any number of times.
func (f *files) raw(path string) (*rawfile.File, error) {
	return readOnce(f, "raw", path, func(stored string) (*rawfile.File, error) {
		file, err := rawfile.Open(stored)
		if err == nil && stored != path {
			file.Name = path
		}
		return file, err
	})
}

// trace scans the files of one log or series, once for each way of reading them. Reshape what it returns.
func (f *files) trace(paths []string, o traces.Options) (*traces.Trace, error) {
	return once(f, fmt.Sprintf("trace %q %#v", paths, o.Reading), func() (*traces.Trace, error) {
		var opened []*rawfile.File
		for _, path := range paths {
			file, err := f.raw(path)
			if err != nil {
				return nil, err
			}
			opened = append(opened, file)
		}
		return traces.OpenFiles(opened, o)
	})
}

// Stem is a file's name without its folder and extensions, or a built-in profile's name as it is.
func Stem(path string) string {
	if path == stdin {
		return "input"
	}
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".zst")
	if ext := filepath.Ext(name); ext != name && !strings.Contains(ext, "-") {
		return strings.TrimSuffix(name, ext)
	}
	return name
}
