package sim

import (
	"reflect"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/fluid"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// This package declares its own types, so that go doc shows their fields and the simulator's can grow unexported.
// Each has a twin in simcore with the same field names.

func (c *Config) internal() simcore.Config {
	to := convert[simcore.Config](*c)
	if c.Watch != nil {
		to.Watch = func(p simcore.Progress) error { return c.Watch(convert[Progress](p)) }
	}
	if c.Explain != nil {
		to.Explain = func(e simcore.Event) { c.Explain(eventOf(e)) }
	}
	return to
}

// internal does without convert, since a year has two million steps.
func (v Volume) internal() fluid.Volume {
	steps := make([]fluid.Arrivals, len(v.Steps))
	for i, step := range v.Steps {
		steps[i] = fluid.Arrivals(step)
	}
	return fluid.Volume{Span: v.Span, Steps: steps, Days: v.days}
}

// verdict returns as much of the twin as says whether an SLO was met.
func (r *Result) verdict() *stats.Result {
	return &stats.Result{
		Requests: stats.Requests(r.Requests), Seconds: stats.ReplicaSeconds(r.Seconds),
		WorstHour: r.WorstHour, Backlog: r.Backlog,
	}
}

func publicResult(r *stats.Result, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	return new(convert[Result](*r)), nil
}

// convert returns a value's twin. It leaves out functions, and the fields that only one of the two has.
func convert[Twin any](value any) (twin Twin) {
	assign(reflect.ValueOf(&twin).Elem(), reflect.ValueOf(value))
	return twin
}

func assign(to, from reflect.Value) {
	switch {
	case from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
	case from.Kind() == reflect.Slice && !from.IsNil():
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			assign(to.Index(i), from.Index(i))
		}
	case from.Kind() == reflect.Struct:
		for field, value := range from.Fields() {
			if twin := to.FieldByName(field.Name); twin.IsValid() {
				assign(twin, value)
			}
		}
	}
}

func eventOf(e simcore.Event) Event {
	return Event{
		At: e.At, From: e.From, Proposed: e.Proposed, To: e.To,
		Ready: e.Ready, Starting: e.Starting, Pending: e.Pending, Reason: e.Reason, Inputs: e.Inputs,
	}
}
