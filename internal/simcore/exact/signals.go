package exact

import (
	"github.com/surgeplan/surgeplan/internal/simcore/gateway"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Read implements pool.Backend.
func (b *backend) Read(s autoscale.Source) (sum float64) {
	g := b.gateway
	switch {
	case s.Signal == autoscale.RequestSeconds:
		return g.RequestSeconds()
	case s.Signal == autoscale.RequestRate && s.NoGateway:
		return float64(g.Completed)
	case s.Signal == autoscale.RequestRate:
		return float64(g.Sent)
	case s.Signal == autoscale.TokenRate:
		return float64(b.emitted())
	case s.Signal == autoscale.WorkRate:
		return float64(b.admitted()) + autoscale.OutputWeight*float64(b.emitted())
	case s.Signal == autoscale.WeightedRate:
		return float64(g.CompletedInput) + autoscale.OutputWeight*float64(g.CompletedOutput)
	case s.Of != autoscale.Sum:
		return b.readReady(s)
	case s.Signal == autoscale.Concurrency && s.NoGateway:
		return float64(g.InFlight - g.Held())
	case s.Signal == autoscale.Concurrency:
		return float64(g.InFlight)
	case s.SeesGateway():
		sum = float64(g.Held())
	}
	for e := range b.engines {
		sum += b.gauge(e, s.Signal)
	}
	return sum
}

// readReady returns a gauge's mean or maximum over the ready replicas.
func (b *backend) readReady(s autoscale.Source) float64 {
	var sum, highest float64
	for _, e := range b.gateway.Ready {
		own := b.gauge(e, s.Signal)
		sum += own
		highest = max(highest, own)
	}
	if s.Of == autoscale.Max {
		return highest
	}
	return sum / float64(max(1, b.pool.Replicas().Ready))
}

func (b *backend) gauge(e *gateway.Endpoint, s autoscale.Signal) float64 {
	load := e.Replica.Load() - e.Pinned() // an engine no longer counts a prompt that it only keeps the memory of
	switch s {
	case autoscale.Queue:
		return float64(e.Waiting())
	case autoscale.Running:
		return float64(load - e.Waiting())
	case autoscale.KV:
		return e.MemoryShare(b.pool.Clock.Now)
	case autoscale.PromptTokens:
		return float64(e.PromptTokens())
	case autoscale.Busy:
		return float64(min(load, 1))
	}
	return float64(load)
}

// emitted returns the pool's output tokens so far.
func (b *backend) emitted() int64 {
	tokens := b.pastTokens
	for e := range b.engines {
		tokens += e.Emitted(b.pool.Clock.Now)
	}
	return tokens
}

// admitted returns the prompt tokens that the pool's engines have taken in so far.
func (b *backend) admitted() int64 {
	tokens := b.pastPrompts
	for e := range b.engines {
		tokens += e.Admitted()
	}
	return tokens
}
