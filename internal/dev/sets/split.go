package sets

import (
	"cmp"
	"path/filepath"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/model"
)

// SplitFleet is the measurements of one split fleet, with the profiles that `profile estimate` gives its workers.
type SplitFleet struct {
	Name, Source    string
	Prefill, Decode *model.Profile
	Rows            []benchfile.SplitRow
}

// SplitFleets reads split.csv in the folder deployments, without the rows that it marks as doubtful.
func SplitFleets(folder string) (all []*SplitFleet, err error) {
	path := filepath.Join(folder, "split.csv")
	runs, runsErr := readRuns(path)
	rows, err := benchfile.ReadSplit([]string{path}, calibrate.Given{})
	if err := cmp.Or(runsErr, err); err != nil {
		return nil, err
	}
	byName := map[string]*SplitFleet{}
	for i, r := range runs {
		if r["doubt"] != "" {
			continue
		}
		f := byName[r["deployment"]]
		if f == nil {
			if f, err = r.splitFleet(folder); err != nil {
				return nil, err
			}
			byName[f.Name] = f
			all = append(all, f)
		}
		f.Rows = append(f.Rows, rows[i])
	}
	return all, nil
}

func (r run) splitFleet(folder string) (*SplitFleet, error) {
	estimate := func(gpus, layout string) (*model.Profile, error) {
		d := r.deployment(folder)
		d.Setup.GPUs = int(r.number(gpus))
		d.Options.ExpertParallel, d.Options.DataParallel = int(r.number(layout+"ep")), int(r.number(layout+"dp"))
		return calibrate.Estimate(d.Setup, d.Options)
	}
	prefill, prefillErr := estimate("prefill_gpus", "prefill_")
	decode, err := estimate("decode_gpus", "")
	return &SplitFleet{Name: r["deployment"], Source: r["source"], Prefill: prefill, Decode: decode},
		cmp.Or(prefillErr, err)
}
