package fluid

import (
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Workers implements simcore.Reporter, with one for each cohort.
func (f *flow) Workers(into []simcore.Worker) []simcore.Worker {
	for i := range f.cohorts {
		var w simcore.Worker
		if load := f.cohorts[i].load; f.curve != nil && load >= negligibleLoad {
			w.Running = f.gauge(autoscale.Running, load)
			w.Context = f.gauge(autoscale.KV, load) * float64(f.pool.Config.Profile.Limits.KVTokens)
			w.QueuedPrompt = f.gauge(autoscale.Queue, load) * f.model.lengths.input
		}
		into = append(into, w)
	}
	return into
}

// Totals implements simcore.Reporter, without the latencies. As in weightedTokens, a completion counts by the size of
// the requests of its time.
func (f *flow) Totals() simcore.Totals {
	l := &f.model.lengths
	return simcore.Totals{
		Started: f.Read(autoscale.Source{Signal: autoscale.RequestRate}), Completed: f.done,
		Input: f.doneBySize * l.input, Output: f.doneBySize * l.output,
	}
}
