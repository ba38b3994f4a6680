// Splitfleets measures how well estimated profiles predict public fleets with separate prefill and decode workers.
// From the top of the checkout:
//
//	go run ./internal/dev/splitfleets ../shared/data/deployments
//
// It prints the tables of docs/split-autoscaling.md. Each prediction is what `validate --prefill --decode` gives.
package main

import (
	"fmt"
	"log"
	"math"
	"os"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/assess"
	"github.com/surgeplan/surgeplan/internal/dev/sets"
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/model"
)

// trial is a row and its prediction.
type trial struct {
	benchfile.SplitRow
	source    string
	predicted model.Metrics
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name the folder that holds split.csv")
	}
	fleets, err := sets.SplitFleets(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Fleet | Workers | Points | TPOT | TTFT | End to end |\n|---|---|---|---|---|---|")
	var all []trial
	for _, f := range fleets {
		e := assess.SplitEngine{Prefill: f.Prefill, Decode: f.Decode}
		e.Transfer = load.TransferWith(f.Prefill, f.Decode, serving.Link{})
		var own []trial
		for _, row := range f.Rows {
			own = append(own, trial{SplitRow: row, source: f.Source, predicted: e.Predict(row)})
		}
		r := f.Rows[0]
		printErrors(fmt.Sprintf("%s, %s, %s | %d x %d, %d x %d", r.Model, r.Engine, r.GPU,
			r.Prefill.Count, r.Prefill.GPUs, r.Decode.Count, r.Decode.GPUs), own)
		all = append(all, own...)
	}
	printErrors("All | ", all)
	printRanks(all)
}

func printErrors(label string, trials []trial) {
	var compared []calibrate.Comparison
	for _, t := range trials {
		compared = append(compared, calibrate.Comparison{Point: t.Point, Predicted: t.predicted})
	}
	cell := func(e model.Error) string { return fmt.Sprintf("%.1f / %.1f", 100*e.Median, 100*e.Mean) }
	e := calibrate.Summarize(compared)
	fmt.Printf("| %s | %d | %s | %s | %s |\n", label, e.Points, cell(e.TPOT), cell(e.TTFT), cell(e.EndToEnd))
}

// printRanks counts the loads at which two of dstack's ratios are predicted in the order in which they were measured.
func printRanks(all []trial) {
	const clearly = 1.1 // a smaller gap may be the chance of one run
	fmt.Println("\n| Ranked by | In the measured order | Where the measured gap is over 10% |\n|---|---|---|")
	for _, metric := range []struct {
		name string
		of   func(model.Metrics) float64
	}{
		{"TPOT", func(m model.Metrics) float64 { return m.TPOTMS }},
		{"Throughput", func(m model.Metrics) float64 { return m.TokensPerSecond }},
		{"TTFT", func(m model.Metrics) float64 { return m.TTFTMS }},
	} {
		var right, pairs, rightOfWide, wide int
		for i, a := range all {
			for _, b := range all[:i] {
				if !sameLoad(a, b) {
					continue
				}
				measured := math.Log(metric.of(a.Metrics) / metric.of(b.Metrics))
				agrees := 0
				if measured*math.Log(metric.of(a.predicted)/metric.of(b.predicted)) > 0 {
					agrees = 1
				}
				right, pairs = right+agrees, pairs+1
				if math.Abs(measured) > math.Log(clearly) {
					rightOfWide, wide = rightOfWide+agrees, wide+1
				}
			}
		}
		fmt.Printf("| %s | %d of %d | %d of %d |\n", metric.name, right, pairs, rightOfWide, wide)
	}
}

func sameLoad(a, b trial) bool {
	return a.source == "dstack" && b.source == "dstack" && a.Fleet != b.Fleet &&
		a.Concurrency == b.Concurrency && a.Input == b.Input && a.LongestOutput == b.LongestOutput
}
