package exact

import "github.com/surgeplan/surgeplan/internal/simcore"

// Workers implements simcore.Reporter.
func (b *backend) Workers(into []simcore.Worker) []simcore.Worker {
	for _, e := range b.gateway.Ready {
		running, context := e.Batch(b.pool.Clock.Now)
		prompts, contexts := e.Queued()
		into = append(into, simcore.Worker{
			Running: float64(running), Context: float64(context),
			QueuedPrompt: float64(prompts), QueuedContext: float64(contexts),
		})
	}
	return into
}

// Totals implements simcore.Reporter.
func (b *backend) Totals() simcore.Totals {
	g, ledger := b.gateway, b.pool.Requests
	return simcore.Totals{
		Started: float64(g.Sent), Completed: float64(g.Completed),
		Input: float64(g.CompletedInput), Output: float64(g.CompletedOutput),
		BeforeFirst: ledger.BeforeFirst, AfterFirst: ledger.AfterFirst,
	}
}
