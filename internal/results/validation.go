package results

import (
	"gonum.org/v1/gonum/stat"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/model"
)

// Validation is a profile's predictions beside some measurements.
type Validation struct {
	Name     string
	Points   []ComparedPoint
	Fleets   []string     // the workers at each point, if it is of a split fleet
	Error    model.Errors // over the points
	Seen     int          // the points that the profile was fitted to
	Logs     []ComparedLog
	Warnings diag.List
}

// ComparedPoint is a measured load and its prediction.
type ComparedPoint struct {
	model.Point
	Predicted model.Metrics
}

// ComparedLog is the latencies of a log's requests, as measured and as replayed.
type ComparedLog struct {
	Name                string
	Measured, Predicted Latencies
}

// Latencies is the milliseconds of each request.
type Latencies struct{ TTFT, TPOT, EndToEnd Sample }

// Sample is some values in rising order.
type Sample []float64

// Statistics is the mean and some percentiles of a sample. They are zero if it is empty.
type Statistics struct{ Mean, P50, P95, P99 float64 }

// Statistics takes each percentile by nearest rank.
func (s Sample) Statistics() Statistics {
	if len(s) == 0 {
		return Statistics{}
	}
	at := func(q float64) float64 { return stat.Quantile(q, stat.Empirical, s, nil) }
	return Statistics{Mean: stat.Mean(s, nil), P50: at(0.5), P95: at(0.95), P99: at(0.99)}
}

// Cumulative returns the sample's distribution, thinned to about so many values.
func (s Sample) Cumulative(most int) (all []Percentile) {
	for i, x := range s {
		if i%(len(s)/most+1) == 0 || i == len(s)-1 {
			all = append(all, Percentile{Percent: 100 * float64(i+1) / float64(len(s)), Value: x})
		}
	}
	return all
}

// RelativeError is a prediction's error as a share of the measurement. It is unknown if either is missing.
func RelativeError(measured, predicted float64) Figure {
	return knownIf(predicted/measured-1, measured > 0 && predicted > 0)
}

func (l Latencies) document() map[string]latencyJSON {
	of := func(sample Sample) latencyJSON {
		s := sample.Statistics()
		return latencyJSON{Mean: positive(s.Mean), P50: positive(s.P50), P95: positive(s.P95), P99: positive(s.P99)}
	}
	return map[string]latencyJSON{"ttft_ms": of(l.TTFT), "tpot_ms": of(l.TPOT), "e2e_ms": of(l.EndToEnd)}
}

// JSON returns the points in input order, and each log's distributions.
func (v *Validation) JSON() ([]byte, error) {
	points := []pointJSON{}
	for _, c := range v.Points {
		points = append(points, pointOf(c.Point, &c.Metrics, c.Predicted))
	}
	logs := []map[string]any{}
	for _, log := range v.Logs {
		logs = append(logs, map[string]any{
			"name": log.Name, "requests": len(log.Measured.TTFT),
			"measured": log.Measured.document(), "predicted": log.Predicted.document(),
		})
	}
	return Marshal(map[string]any{
		"points": points, "error": errorsOf(v.Error), "logs": logs, "warnings": v.Warnings.Messages(),
	})
}
