package live

import (
	"cmp"
	"context"

	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
)

// Drafts is the work of speculative decoding. A step counts once for each request in it.
// Only the ratios mean anything, since some servers state no more than those.
type Drafts struct{ Steps, Drafted, Accepted float64 }

// Any reports whether any token was drafted.
func (d Drafts) Any() bool { return d.Steps > 0 && max(d.Drafted, d.Accepted) > 0 }

// Since returns what was added to earlier counts.
func (d Drafts) Since(earlier Drafts) Drafts {
	return Drafts{
		Steps: d.Steps - earlier.Steps, Drafted: d.Drafted - earlier.Drafted, Accepted: d.Accepted - earlier.Accepted,
	}
}

// CountedDrafts returns the server's counters, which run from its start. vLLM has them, and recent llama.cpp.
func (c *Client) CountedDrafts(ctx context.Context) Drafts {
	if c.metrics == nil {
		return Drafts{}
	}
	s := c.scrape(ctx, c.metrics)
	count := func(what string) float64 {
		name := "spec_decode_num_" + what + "_total"
		return cmp.Or(s["vllm:"+name], s["llamacpp:"+name], s[name])
	}
	return Drafts{Steps: count("drafts"), Drafted: count("draft_tokens"), Accepted: count("accepted_tokens")}
}

// SeenDrafts returns what a server without counters has shown: in llama.cpp's replies, in SGLang's gauge whenever
// Gauges was called, or else as SGLang's mean since its start.
func (c *Client) SeenDrafts(ctx context.Context) Drafts {
	c.tally.mutex.Lock()
	seen := c.tally.drafts
	c.tally.mutex.Unlock()
	if seen.Any() || c.draftTokens == 0 {
		return seen
	}
	for _, path := range []string{"server_info", "get_server_info"} {
		info := c.page(ctx, c.root.JoinPath(path))
		mean := info.At("internal_states.0.avg_spec_accept_length", "avg_spec_accept_length")
		if mean.Exists() {
			return c.oneStepOf(mean.Number())
		}
	}
	return Drafts{}
}

// oneStepOf returns a step of a mean length, which SGLang counts with the token that needs no draft.
func (c *Client) oneStepOf(length float64) Drafts {
	return Drafts{Steps: 1, Drafted: float64(c.draftTokens), Accepted: length - 1}
}

// sampleAcceptLength reads SGLang's mean over its last few steps, which is zero without speculation.
func (c *Client) sampleAcceptLength(s samples) {
	if length := s.mean("sglang:spec_accept_length"); length >= 1 {
		c.tally.addDrafts(c.oneStepOf(length))
	}
}

// sglangDraftTokens returns the most tokens that a step can accept. A tree of drafts has more tokens than depth.
func sglangDraftTokens(info jsonfile.Node) int {
	if info.At("speculative_algorithm").Text() == "" {
		return 0
	}
	return cmp.Or(info.At("speculative_num_steps").Count(), max(info.At("speculative_num_draft_tokens").Count()-1, 1))
}

func (t *tally) addDrafts(d Drafts) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.drafts.Steps += d.Steps
	t.drafts.Drafted += d.Drafted
	t.drafts.Accepted += d.Accepted
}
