package simcore

import (
	"errors"

	"github.com/surgeplan/surgeplan/internal/serving"
)

// Split makes a Config the decode pool of a deployment that prefills in another pool.
// Clients know only the decode pool: its gateway queues their requests, and its ledger counts them.
type Split struct {
	// Of Prefill only the Profile, Features, Strategy, Initial, Cluster and WarmPool are read.
	Prefill Config
	Handoff Handoff
}

// Handoff is which requests go to a prefill replica, and how their KV cache comes back.
type Handoff struct {
	serving.Transfer
	// Shared has the transfers from one prefill replica take turns on its link. Otherwise each has the whole rate.
	Shared bool
	// With either of these above zero, only a prompt that reaches one is split, and the decode replica prefills the
	// rest. They count what is missing from that replica's prefix cache: in tokens, and as a share of the prompt.
	MinTokens int
	MinShare  float64
}

// Conditional reports whether decode replicas prefill some prompts themselves.
func (h *Handoff) Conditional() bool { return h.MinTokens > 0 || h.MinShare > 0 }

// Splits reports whether a prompt goes to a prefill replica, given how much of it the decode replica lacks.
func (h *Handoff) Splits(uncached, prompt int) bool {
	return !h.Conditional() ||
		h.MinTokens > 0 && uncached >= h.MinTokens ||
		h.MinShare > 0 && float64(uncached) >= h.MinShare*float64(prompt)
}

// Pools returns the settings of each pool: of the prefill and the decode pool, or of the only one.
func (c *Config) Pools() []Config {
	if c.Split == nil {
		return []Config{*c}
	}
	decode, own := *c, &c.Split.Prefill
	decode.Split, decode.Role = nil, Decode
	decode.Features.Transfer = c.Split.Handoff.Transfer

	prefill := decode
	prefill.Role, prefill.Profile, prefill.Features = Prefill, own.Profile, own.Features
	prefill.Features.Transfer = decode.Features.Transfer
	prefill.Strategy, prefill.Initial = own.Strategy, own.Initial
	prefill.Cluster, prefill.WarmPool = own.Cluster, own.WarmPool
	prefill.Seed = ^decode.Seed // or the pools would draw the same cold starts and routes

	// A decode replica that is sent whole prompts has no cache for a router to follow.
	if c.Split.Handoff.Protocol == serving.Push && (c.Router == Affinity || c.Router == CacheAware) {
		decode.Router = LeastOutstanding
	}
	return []Config{prefill, decode}
}

// checkSplit is Check for a split deployment.
func (c *Config) checkSplit() error {
	h := &c.Split.Handoff
	if h.Protocol == serving.NotSplit || h.MinTokens < 0 || !isShare(h.MinShare) {
		return errors.New("sim: a split needs a protocol, and a rule of zero or more tokens and a share from 0 to 1")
	}
	pools := c.Pools()
	return errors.Join(pools[0].Check(), pools[1].Check())
}
