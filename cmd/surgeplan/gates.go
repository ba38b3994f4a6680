package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
)

// gates are the conditions that a pipeline asks of a plan.
type gates struct {
	flags      *pflag.FlagSet
	maxCost    float64
	requireSLO bool
}

// gateFailure is a plan that was made and written, and does not pass.
type gateFailure string

func (g gateFailure) Error() string { return string(g) }

func (g *gates) add(flags *pflag.FlagSet) {
	g.flags = flags
	flags.Var(number(&g.maxCost, 0, 1e15), "max-cost",
		"exit 3 if the budget for the next 12 months, with growth, is above this, or if --require-slo would")
	flags.BoolVar(&g.requireSLO, "require-slo", false,
		"exit 3 if a workload has no choice that meets the SLO and reaches the confidence")
}

func (g *gates) check(p *results.Plan) error {
	capped := g.flags.Changed("max-cost")
	budget := p.Headline()
	excess := budget - finance.FromDollars(g.maxCost)
	switch {
	case p.Budget.Missing != nil && (g.requireSLO || capped):
		var reasons []string
		for _, left := range phrase.LeftOut(p) {
			reasons = append(reasons, left.Why+" for "+strings.Join(left.Workloads, ", "))
		}
		return gateFailure("Gate failed: " + strings.Join(reasons, "; ") + ".")
	case !p.Cluster.Holds() && (g.requireSLO || capped):
		return gateFailure("Gate failed: " + phrase.Cluster(p.Cluster)[0])
	case capped && excess > 0:
		name, money := "budget", p.Scenario.Currency.Exact
		if p.Budget.Outlook != nil {
			name = "median budget"
		}
		return gateFailure(fmt.Sprintf("Gate failed: the %s of %s a year is %s above --max-cost.",
			name, money(budget), money(excess)))
	}
	return nil
}
