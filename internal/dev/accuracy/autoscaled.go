package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// Autoscaled replays llm-d's KEDA run, and sets it beside the published means.
func (study) Autoscaled() string {
	t := newTable("Start-up", "p99 TTFT: measured", "simulated", "Mean ready: measured", "simulated",
		"Failed: measured", "simulated")
	keda := testkit.Must(load.File("examples/llm-d/keda.toml", nil)).Spec
	rows := testkit.Must(plan.Run(context.Background(), keda, plan.Options{})).Workloads[0].Rows
	for _, measured := range []struct{ engine, ttft, ready, failed string }{
		{"175s", "120 s", "2.13", "125"}, {"118s", "147 s", "2.78", "162"}, {"6.7s", "19 s", "3.69", "0"},
	} {
		r := rows[slices.IndexFunc(rows, func(r *results.Row) bool { return r.Engine.Name == measured.engine })]
		t.row(fmt.Sprint(r.ColdStart, " s"), measured.ttft, fmt.Sprintf("%.0f s", r.Run.TTFT.P99),
			measured.ready, fmt.Sprintf("%.2f", r.MeanReady()), measured.failed, fmt.Sprint(r.Run.Requests.Failed()))
	}
	return t.String()
}
