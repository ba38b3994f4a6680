package plan

import (
	"context"
	"fmt"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// compareApart plans each class or adapter of a workload on its own, with the recommended engine and every strategy.
func (p *Plan) compareApart(ctx context.Context, w *results.Workload, o Options) error {
	if !w.CompareApart {
		return nil
	}
	if len(w.Paid) > 0 {
		p.Warn(diag.Warningf(diag.UnusedOption, "%s has GPUs that are already paid for, which each deployment would "+
			"take for its own, so %s. Compare without those GPUs.", w.Name,
			diag.Either("compare_apart is not used", "separate deployments are not compared")), w.Rows...)
		return nil
	}
	choice := scenario.Only(scenario.Choice{Workload: w.Name, Engine: w.Recommended().Engine.Name})
	alone := func(name string, changes ...scenario.Change) (results.Alone, error) {
		changes = append([]scenario.Change{choice, scenario.WithoutReferences()}, changes...)
		own, err := runVaried(ctx, p.Scenario, o, changes...)
		if err != nil {
			return results.Alone{}, err
		}
		return results.AloneOf(name, own.Workloads[0]), nil
	}
	by, plan := "class", classesApart
	if w.Classes == nil {
		by, plan = "adapter", adaptersApart
	}
	deployments, err := plan(w, alone)
	if err == nil {
		w.SetApart(by, deployments)
	}
	return err
}

// planAlone plans a variation of one workload as a deployment.
type planAlone func(name string, changes ...scenario.Change) (results.Alone, error)

func classesApart(w *results.Workload, alone planAlone) (all []results.Alone, err error) {
	all = make([]results.Alone, len(w.Classes))
	for i, c := range w.Classes {
		if all[i], err = alone(c.Name, scenario.OnlyClass(i)); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// adaptersApart gives each adapter its share of the traffic, on a model into which it has been merged.
// Where a busier and a quieter adapter cost nearly the same, those between them are interpolated.
func adaptersApart(w *results.Workload, alone planAlone) ([]results.Alone, error) {
	const (
		fewestRequests = 100  // a smaller share could by chance have none
		nearlyTheSame  = 0.05 // of the cost
	)
	adapters, _ := w.CommonAdapters()
	shares := adapters.Shares()
	for i := range shares {
		shares[i] = max(shares[i], min(1, fewestRequests/float64(w.Requests())))
	}
	all := make([]results.Alone, len(shares))
	name := func(i int) string { return fmt.Sprint("adapter ", i+1) }
	plan := func(i int) (err error) {
		all[i], err = alone(name(i), scenario.WithoutAdapters(), scenario.ScaleTraffic(shares[i]))
		return err
	}
	var between func(busy, quiet int) error
	between = func(busy, quiet int) error {
		high, low := all[busy].Annual, all[quiet].Annual
		known := high != nil && low != nil
		if quiet-busy > 1 && known && high.Dollars() > (1+nearlyTheSame)*low.Dollars() {
			middle := (busy + quiet) / 2
			if err := plan(middle); err != nil {
				return err
			}
			if err := between(busy, middle); err != nil {
				return err
			}
			return between(middle, quiet)
		}
		for i := busy + 1; i < quiet; i++ {
			all[i] = results.Alone{Name: name(i), Interpolated: true}
			if known {
				weight := (shares[i] - shares[quiet]) / max(shares[busy]-shares[quiet], 1e-300)
				all[i].Annual = new(*low + finance.FromDollars(weight*(*high-*low).Dollars()))
			}
		}
		return nil
	}
	last := len(all) - 1
	if err := plan(0); err != nil || last == 0 {
		return all, err
	}
	if err := plan(last); err != nil {
		return nil, err
	}
	return all, between(0, last)
}
