package benchfile

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/model"
)

// SplitRow is one run against a fleet with separate prefill and decode workers.
type SplitRow struct {
	Setup
	model.Point
	Prefill, Decode Workers
	LongestOutput   float64 // that the load tool allowed; zero if that is not known
	Doubt           string  // why the row should stay out of an error figure
	Fleet           string  // its name, if it has one
	// Unusable says why it has no load to replay, if it has none.
	Unusable string
}

// Workers is one pool of a split fleet. GPUs are those of one worker, and zero if they are not known.
type Workers struct{ Count, GPUs int }

const (
	splitColumns = "prefill_workers, decode_workers, input_tokens, output_tokens, concurrency or rate, " +
		"ttft_ms and tpot_ms"
	mostWorkers = 10_000
)

// ReadSplit reads plain CSVs that also count each pool's workers. It returns every row, in order.
func ReadSplit(paths []string, given Given) (rows []SplitRow, err error) {
	for _, path := range paths {
		if rows, err = appendSplit(rows, path, given); err != nil {
			return nil, err
		}
	}
	if len(rows) == 0 {
		return nil, diag.At(paths[0], 1).Errorf(diag.NoMeasurements,
			"there are no measurements; add a row for each run")
	}
	return rows, nil
}

func appendSplit(rows []SplitRow, path string, given Given) ([]SplitRow, error) {
	file, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := plainReader(file, given.Decimal)
	if r == nil {
		return nil, diag.At(path, 1).Errorf(diag.NotBenchmark,
			"this is not a table of split fleets; give a CSV with %s", splitColumns)
	}
	for c := (cells{r}); r.Next(); {
		row, at := c.splitRow(given), diag.At(path, r.Line)
		row.Place = fmt.Sprint(textfile.OneLine(filepath.Base(path)), ":", r.Line)
		switch {
		case r.Err() != nil:
			return nil, r.Err()
		case len(rows) == maxRows:
			return nil, at.Errorf(diag.BadMeasurement, "there may be %d points; give one row for each run", maxRows)
		case min(row.Prefill.Count, row.Decode.Count) < 1 || max(row.Prefill.Count, row.Decode.Count) > mostWorkers:
			return nil, at.Errorf(diag.BadMeasurement,
				"prefill_workers and decode_workers must each be from 1 to 10,000; give the number in each pool")
		}
		if err := row.Check(); err != nil && row.Unusable == "" {
			return nil, at.Errorf(diag.BadMeasurement, "%v", err)
		}
		rows = append(rows, row)
	}
	return rows, r.Err()
}

func (c cells) splitRow(given Given) SplitRow {
	plain := c.plainRow()
	plain.fillIn(given, false)
	plain.chooseLoop()
	if plain.Concurrency == 0 && plain.Rate == 0 {
		plain.Unusable = cmp.Or(plain.Unusable, "it states no load; fill in its concurrency, or pass --concurrency")
	}
	row := SplitRow{
		Point: plain.Point, Unusable: plain.whyUnusable(),
		Prefill:       Workers{Count: c.count("prefill_workers"), GPUs: c.count("prefill_gpus")},
		Decode:        Workers{Count: c.count("decode_workers"), GPUs: c.count("decode_gpus")},
		LongestOutput: c.number("nominal_output"), Doubt: c.text("doubt"), Fleet: c.text("deployment"),
	}
	row.adopt(plain.Setup)
	row.adopt(given.Setup)
	return row
}
