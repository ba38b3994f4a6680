package benchfile

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
)

// doubt is a warning about a row that is used. Rows with the same one share it.
type doubt struct {
	code diag.Code
	text string
}

func (r *Row) doubt(code diag.Code, text string) { r.doubts = append(r.doubts, doubt{code, text}) }

// inFlight is the mean number of requests in flight, by Little's law.
func (r *Row) inFlight() float64 { return r.TokensPerSecond / r.Output * r.EndToEndMS(r.Output) / 1000 }

// sharePrefixes takes the prefixes that a load tool was set to send.
func (r *Row) sharePrefixes(tokens float64, groups int) {
	if tokens <= 0 {
		return
	}
	r.Prefix, r.PrefixGroups = tokens, groups
	r.sharesPrefix = true
	if r.Input > 0 && tokens > r.Input {
		r.Unusable = "its shared prefix is longer than its mean prompt, so its tool did not count the whole prompt"
	}
}

// shareHistory marks conversations. Each turn resends the earlier ones, so no setting gives the length shared.
func (r *Row) shareHistory() {
	r.Prefix, r.PrefixGroups = 0, 0
	r.sharesPrefix = true
}

// takeCached believes the server's count of a mean request's cached tokens, where the settings do not explain it.
func (r *Row) takeCached(tokens float64) {
	const template = 0.05 // the share of a prompt that a chat template may account for
	if tokens > r.Prefix+template*r.Input {
		r.Prefix = min(tokens, r.Input)
		r.doubt(diag.LoadInferred, "The server reported cached tokens that the load's settings do not give, "+
			"so their mean is replayed as a shared prefix.")
	}
}

// takeSpread reads the spread of lengths from their statistics, if both have enough.
func (r *Row) takeSpread(input, output jsonfile.Node) {
	inputSD, inputKnown := deviationIn(input)
	outputSD, outputKnown := deviationIn(output)
	if inputKnown && outputKnown {
		r.InputSD, r.OutputSD = inputSD, outputSD
		r.HasSpread = true
	}
}

func deviationIn(statistics jsonfile.Node) (sd float64, known bool) {
	const decileGap = 2.563 // standard deviations from the 10th percentile of a normal distribution to its 90th
	switch at := statistics.At; {
	case at("stddev").Exists():
		return at("stddev").Number(), true
	case at("p10").Exists() && at("p90").Exists():
		return math.Abs(at("p90").Number()-at("p10").Number()) / decileGap, true
	default:
		return 0, at("min").Exists() && at("min").Number() == at("max").Number()
	}
}

// scaleLoad turns the load that a tool reported into the load that one replica had.
func (r *Row) scaleLoad(factor float64) {
	if r.Concurrency > 0 {
		clients := min(max(1, math.Round(float64(r.Concurrency)*factor)), 1e9)
		factor = clients / float64(r.Concurrency) // each client keeps its own throughput
		r.Concurrency = int(clients)
	}
	r.Rate *= factor
	r.TokensPerSecond *= factor
	r.Requests = int(min(math.Ceil(float64(r.Requests)*factor), 1e12))
	r.Failed = int(min(math.Round(float64(r.Failed)*factor), 1e12))
}

// gammaBurstiness converts the shape of a gamma distribution of gaps, which is 1 for Poisson arrivals.
func gammaBurstiness(shape float64) float64 {
	if shape <= 0 {
		return 1
	}
	return min(max(1/math.Sqrt(shape), 0.01), 10)
}
