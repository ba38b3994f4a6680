package assess

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// SplitEngine is the replicas of a split fleet, and how a prompt's KV cache gets from one to the other.
type SplitEngine struct {
	Prefill, Decode *model.Profile
	Transfer        serving.Transfer
}

// Predict replays a row's load on as many replicas as it had workers. The metrics are zero if it cannot.
func (e SplitEngine) Predict(row benchfile.SplitRow) model.Metrics {
	if row.Unusable != "" {
		return model.Metrics{}
	}
	fleet := simcore.Config{
		Profile: relaxed(e.Decode, row.Point), Initial: row.Decode.Count,
		Split: &simcore.Split{
			Prefill: simcore.Config{Profile: relaxed(e.Prefill, row.Point), Initial: row.Prefill.Count},
			Handoff: simcore.Handoff{Transfer: e.Transfer},
		},
	}
	return bench.PredictFleet(fleet, row.Point, row.LongestOutput)
}

// relaxed lifts the limit on the context, which a load tool keeps to and a draw from its spread may not.
func relaxed(p *model.Profile, point model.Point) *model.Profile {
	p = new(*p)
	if point.Input+point.Output <= float64(p.Limits.MaxContext) {
		p.Limits.MaxContext = 0
	}
	return p
}

// ValidateSplit compares a split engine with measurements, and gives a point for every row.
func ValidateSplit(name string, e SplitEngine, rows []benchfile.SplitRow) *results.Validation {
	v := &results.Validation{Name: name}
	// The error is over the first of these that has any: the sure rows of this engine, all its rows, or all rows.
	var sure, alike, replayed []calibrate.Comparison
	var remarks remarks
	for _, row := range rows {
		c := calibrate.Comparison{Point: row.Point, Predicted: e.Predict(row)}
		v.Points = append(v.Points, results.ComparedPoint(c))
		v.Fleets = append(v.Fleets, fmt.Sprintf("%dP %dD", row.Prefill.Count, row.Decode.Count))
		if row.Unusable != "" {
			remarks.add(diag.MeasurementLeftOut, row, "Not predicted, since "+row.Unusable)
			continue
		}
		if c.Predicted.TTFTMS == 0 {
			remarks.add(diag.RequestsTooLarge, row, "The requests do not fit a replica, which counts as 100% off")
		}
		replayed = append(replayed, c)
		if difference := e.difference(row); difference != "" {
			remarks.add(diag.MeasurementsUnlike, row, "Measured "+difference)
			continue
		}
		alike = append(alike, c)
		if row.Doubt == "" {
			sure = append(sure, c)
		}
	}
	counted, which := sure, "of these profiles' deployment and not marked as in doubt"
	if len(counted) == 0 {
		counted, which = alike, "of these profiles' deployment"
	}
	if len(counted) == 0 {
		counted, which = replayed, "that could be replayed"
	}
	v.Error, v.Warnings = calibrate.Summarize(counted), remarks.warnings()
	if len(counted) < len(rows) {
		v.Warnings.Warnf(diag.MeasurementLeftOut, "The error covers only the %s %s.",
			units.Plural(len(counted), "row"), which)
	}
	return v
}

// difference says how a row's workers differ from the profiles, or is empty.
func (e SplitEngine) difference(row benchfile.SplitRow) string {
	differs := func(ours, theirs string) bool { return ours != "" && theirs != "" && ours != theirs }
	p, d := e.Prefill, e.Decode
	switch {
	case differs(predict.Family(d.Model), predict.Family(row.Model)):
		return "on another model than the profiles', " + row.Model
	case differs(predict.EngineName(d.Engine), row.Engine):
		return "under another engine than the profiles', " + row.Engine
	case differs(predict.GPUName(d.GPU), row.GPU) && differs(predict.GPUName(p.GPU), row.GPU):
		return "on another GPU than the profiles', " + row.GPU
	case row.Prefill.GPUs > 0 && row.Prefill.GPUs != p.GPUs, row.Decode.GPUs > 0 && row.Decode.GPUs != d.GPUs:
		return fmt.Sprintf("with %d and %d GPUs to a worker, where the profiles have %d and %d",
			row.Prefill.GPUs, row.Decode.GPUs, p.GPUs, d.GPUs)
	}
	return ""
}

// remarks gathers the rows of which the same is said.
type remarks []remark

type remark struct {
	code   diag.Code
	text   string
	places []string
}

func (r *remarks) add(code diag.Code, row benchfile.SplitRow, text string) {
	i := slices.IndexFunc(*r, func(one remark) bool { return one.text == text })
	if i < 0 {
		i, *r = len(*r), append(*r, remark{code: code, text: text})
	}
	(*r)[i].places = append((*r)[i].places, row.Place)
}

func (r remarks) warnings() (all diag.List) {
	const named = 3
	for _, one := range r {
		where := strings.Join(one.places[:min(named, len(one.places))], ", ")
		if more := len(one.places) - named; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		all.Warnf(one.code, "%s: %s.", where, one.text)
	}
	return all
}
