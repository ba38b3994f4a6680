package export

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// DefaultNamespace is that of a new autoscaler which is given none.
const DefaultNamespace = manifest.DefaultNamespace

// headroom is the share by which max exceeds the peak, since most futures are only estimated.
const headroom = 0.25

const neverGrows = "has a target that can never be reached, so it is at best a fixed fleet. " +
	"To have it add replicas, scale on another signal."

func (r Request) checkPlace() error {
	if r.Namespace != "" && (manifest.CheckName(r.Namespace) != nil || strings.Contains(r.Namespace, ".")) {
		return diag.Errorf(diag.BadArgument,
			"%q cannot name a namespace; give --namespace up to 63 lower-case letters, digits and hyphens", r.Namespace)
	}
	if r.Prometheus == "" {
		return nil
	}
	address, err := url.Parse(r.Prometheus)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return diag.Errorf(diag.BadArgument,
			"--prometheus is not a URL; give one such as http://prometheus.monitoring:9090")
	}
	return nil
}

// fresh returns a row as a new manifest, with what there is to warn of.
func (r Request) fresh(ctx context.Context, s *load.Scenario, row *results.Row, o plan.Options) (
	text []byte, notes diag.List, err error,
) {
	if row.Settings.Kind == strategy.Schedule {
		if row, notes, err = asCrons(ctx, s.Spec, row, o); err != nil {
			return nil, nil, err
		}
	}
	if row.Settings.NeverGrows(row.Engine.BoundingProfile()) {
		notes.Warnf(diag.UnreachableTarget, "%s %s", row.Label(), neverGrows)
	}
	e := r.exportOf(s, row)
	r.place(&e, row, s.Margin)
	text, err = e.Write()
	return text, notes, err
}

// place fills in what a new autoscaler needs to run in a cluster.
func (r Request) place(e *manifest.Export, row *results.Row, margin float64) {
	e.Prometheus, e.Profile = r.Prometheus, *row.Engine.Profile
	given := row.Strategy.Fleet
	e.HoldsGrace = given.Cluster.ScaleDown.HasGrace && !given.FitGrace || row.Run.Requests.KilledAttempts > 0
	if !row.Static() {
		e.About = append(e.About, limit(e, row, margin))
	}
}

// limit sets a max that changes nothing that the plan saw, unless the strategy has one. It returns a comment.
func limit(e *manifest.Export, row *results.Row, margin float64) string {
	peak, where := max(1, e.Initial, row.Run.MostAsked), "on the trace"
	if row.Outlook != nil {
		most := row.Outlook.MostAsked
		if e.Beside != nil { // the futures count both pools
			most -= e.Beside.Floor()
		}
		peak, where = max(peak, most), "on the trace and in the futures"
	}
	subject := "It"
	if e.Beside != nil {
		subject = "The " + e.Role.String() + " pool"
	}
	seen := fmt.Sprintf("%s asks for up to %s %s", subject, units.Plural(peak, "replica"), where)
	if row.Settings.Kind == strategy.Dynamo {
		return seen + ". Only max_gpu_budget limits it, so check that against your quota."
	}
	fixed := e.NeverGrows(row.Engine.BoundingProfile())
	switch {
	case fixed && !e.GivenMax:
		e.Max = min(e.Max, peak)
		fallthrough
	case fixed:
		return subject + " " + neverGrows
	case e.GivenMax:
		return fmt.Sprintf("%s, and may ask for %d.", seen, e.Max)
	}
	e.Max = min(e.Max, max(e.HighestFloor(), int(math.Ceil(float64(peak)*(1+margin)*(1+headroom)))))
	return fmt.Sprintf("%s, so its maximum is set to %d. Check that against your quota.", seen, e.Max)
}

// asCrons replays a schedule in the form that is written, so that the manifest states its own figures.
func asCrons(ctx context.Context, s *scenario.Spec, planned *results.Row, o plan.Options) (
	row *results.Row, notes diag.List, err error,
) {
	written := planned.Settings
	for i, pool := range planned.EachPool() {
		if pool.Settings.Kind != strategy.Schedule {
			continue
		}
		switch crons := pool.Settings.AsCrons(); {
		case crons.Max == 0:
			return nil, nil, diag.Errorf(diag.CannotBeWritten,
				"the schedule never has a replica; give it an entry above zero")
		case written.IsSplit():
			written = written.WithPool(i, crons)
		default:
			written = crons
		}
	}
	choice := scenario.Choice{
		Workload: planned.Workload.Name, Engine: planned.Engine.Name, Strategy: planned.Strategy.Name,
	}
	row, err = plan.RunRow(ctx, s, o,
		scenario.Only(choice),
		scenario.ChangeStrategies(func(s *scenario.Strategy) {
			written.Fleet = s.Fleet
			s.Settings = written
		}),
	)
	if err == nil && outcome(row) != outcome(planned) {
		notes.Warnf(diag.ScheduleAsCrons, "cron triggers keep to whole minutes and to the HPA's syncs. "+
			"The schedule %s, and its manifest %s", outcome(planned), outcome(row))
	}
	return row, notes, err
}
