package benchfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

const maxRows = 5000

const knownFormats = "give a plain CSV with input_tokens, output_tokens, concurrency or rate, ttft_ms and tpot_ms, " +
	"or the output of vllm bench serve, SGLang's bench_serving, AIPerf, GenAI-Perf, GuideLLM, inference-perf, " +
	"llm-d-benchmark or InferenceX"

// errUnknown marks a file that is in none of the formats.
var errUnknown = errors.New("unknown format")

// reader builds a Set.
type reader struct {
	Set
	given    Given
	warnings diag.List
	doubted  []doubt
	replayed []traces.Request // of Given.Replayed
}

// Read makes one sweep of some files, and of the benchmark files in some folders.
func Read(paths []string, given Given) (*Set, error) {
	s := &reader{given: given}
	if given.Replayed != "" {
		var err error
		if s.replayed, s.Warnings, err = readReplayed(given.Replayed); err != nil {
			return nil, err
		}
	}
	if err := s.read(paths); err != nil {
		return nil, err
	}
	s.Warnings = append(s.Warnings, s.warnings.Messages()...)
	return &s.Set, nil
}

func (s *reader) read(paths []string) error {
	var rows []Row
	for _, path := range paths {
		found, err := s.readPath(path)
		if err != nil {
			return err
		}
		rows = append(rows, found...)
	}
	if len(rows) > maxRows {
		return rows[maxRows].position().Errorf(diag.BadMeasurement,
			"a sweep may have %d points; give one row for each run", maxRows)
	}
	rows, err := s.choose(s.withoutRepeats(rows))
	if err != nil {
		return err
	}
	s.adopt(s.given.Setup)
	anyShares := slices.ContainsFunc(rows, func(row Row) bool { return row.sharesPrefix || row.Prefix > 0 })
	for _, row := range rows {
		if err := s.add(row, anyShares); err != nil {
			return err
		}
	}
	if s.replayed != nil && !slices.ContainsFunc(s.Points, func(p model.Point) bool { return p.Pace.Trace != nil }) {
		s.warn(diag.At(s.given.Replayed, 0), diag.MeasurementLeftOut, "No run is read as a replay of --replayed.")
	}
	if len(s.Points)+len(s.Logs) == 0 {
		return diag.At(paths[0], 1).Errorf(diag.NoMeasurements, "there are no usable measurements; %s",
			strings.Join(append(firstFew(s.warnings.Messages()), "add a row for each run"), " "))
	}
	return nil
}

// firstFew keeps an error short where a file has many rows that are left out.
func firstFew(messages []string) []string {
	const most = 3
	if len(messages) <= most {
		return messages
	}
	return append(messages[:most:most], "There are "+strconv.Itoa(len(messages)-most)+" more such notes.")
}

func (s *reader) readPath(path string) (rows []Row, err error) {
	if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() {
		rows, err = s.readFile(path)
		if errors.Is(err, errUnknown) {
			err = diag.At(path, 1).Errorf(diag.NotBenchmark, "this is not a benchmark result; %s", knownFormats)
		}
		return rows, err
	}
	err = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		var found []Row
		err = errUnknown
		switch kind := extension(file); {
		case inferencePerfExtra.MatchString(entry.Name()):
			return nil
		case slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl"}, kind):
			found, err = s.readFile(file)
		case isYAML(file):
			found, err = s.readFile(file)
			if err != nil && !strings.HasPrefix(entry.Name(), "benchmark_report") {
				return nil // settings and manifests, which may be templates
			}
		}
		rows = append(rows, found...)
		if errors.Is(err, errUnknown) {
			s.warn(diag.At(file, 0), diag.MeasurementLeftOut, "%s is not a benchmark result, and is left out.",
				textfile.OneLine(entry.Name()))
			return nil
		}
		return err
	})
	if err == nil && len(s.Files) == 0 {
		err = diag.At(path, 0).Errorf(diag.NotBenchmark, "the folder holds no benchmark results; %s", knownFormats)
	}
	return rows, err
}

func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

func isYAML(path string) bool { return extension(path) == ".yaml" || extension(path) == ".yml" }

func (s *reader) readFile(path string) (rows []Row, err error) {
	file, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	name := textfile.OneLine(filepath.Base(path))
	if slices.ContainsFunc(s.Files, func(earlier string) bool { return sameFile(earlier, path) }) {
		s.warn(diag.At(path, 0), diag.MeasurementLeftOut, "%s is named twice, and is read once.", name)
		return nil, nil
	}
	switch head := bytes.TrimSpace(file.Head()); {
	case bytes.HasPrefix(head, []byte(journalStart)):
		rows, err = s.readJournal(path)
	case len(head) > 0 && (head[0] == '{' || head[0] == '['):
		rows, err = s.readJSON(path)
	case isYAML(path):
		rows, err = readYAMLReport(path)
	default:
		rows, err = readTable(file, s.given.Decimal)
	}
	for i := range rows {
		rows[i].file = path
		if !rows[i].named {
			rows[i].Place = name + rows[i].Place
		}
		if len(rows) > 1 && rows[i].Place == name {
			rows[i].Place += fmt.Sprint(":", rows[i].line)
		}
	}
	if err == nil {
		s.Files = append(s.Files, path)
	}
	return rows, err
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func readTable(file *textfile.File, decimal byte) ([]Row, error) {
	type format func(*textfile.File, byte) ([]Row, error)
	for _, read := range []format{readPlain, readServingCSV, readAIPerfCSV, readGuideLLMCSV} {
		if rows, err := read(file, decimal); !errors.Is(err, errUnknown) {
			return rows, err
		}
	}
	return nil, errUnknown
}

// withoutRepeats counts a run once when its tool saved it in several formats. The one that says most is kept.
func (s *reader) withoutRepeats(rows []Row) (kept []Row) {
	near := func(a, b float64) bool { return a > 0 && max(a-b, b-a) <= 0.0051 } // CSVs have two decimals
	for _, row := range rows {
		i := slices.IndexFunc(kept, func(other Row) bool {
			return other.file != row.file && (other.statesNoLoad || row.statesNoLoad || other.retold != row.retold) &&
				near(row.TTFTMS, other.TTFTMS) && near(row.TPOTMS, other.TPOTMS)
		})
		if i < 0 {
			kept = append(kept, row)
			continue
		}
		s.warn(row.position(), diag.MeasurementLeftOut, "%s and %s are one run, which is counted once.",
			kept[i].Place, row.Place)
		kept[i] = fuller(kept[i], row)
	}
	return kept
}

// fuller chooses between two accounts of a run. A report knows what served it, and the tool's own file its load.
func fuller(a, b Row) Row {
	if b.retold > a.retold || b.retold == a.retold && !b.statesNoLoad {
		a, b = b, a
	}
	if a.statesNoLoad {
		a.Concurrency, a.Rate, a.Burstiness = b.Concurrency, b.Rate, b.Burstiness
		a.statesNoLoad = b.statesNoLoad
	}
	if b.Prefix > a.Prefix {
		a.Prefix, a.PrefixGroups = b.Prefix, b.PrefixGroups
	}
	a.sharesPrefix = a.sharesPrefix || b.sharesPrefix
	a.paced = cmp.Or(a.paced, b.paced)
	a.Pace = cmp.Or(a.Pace, b.Pace)
	if len(b.recorded) > len(a.recorded) {
		a.recorded = b.recorded
	}
	a.Unusable = cmp.Or(a.Unusable, b.Unusable)
	return a
}
