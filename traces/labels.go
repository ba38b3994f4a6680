package traces

import (
	"github.com/surgeplan/surgeplan/internal/labels"
	"github.com/surgeplan/surgeplan/traces/internal/stream"
)

// withLabels gives each request its class and adapter. common is nil, unless a log's own blocks show its conversations.
func withLabels(requests stream.Stream, o *Options, common map[uint64]bool) stream.Stream {
	if o.Labels == (labels.Rule{}) {
		return requests
	}
	return func(emit func(Request) error) error {
		label := o.Labels.Labeller(o.Seed)
		return requests(func(r Request) error {
			label(&r, conversationOf(&r, common))
			return emit(r)
		})
	}
}

// conversationOf falls back on the first block that is not common to many users, which later turns repeat.
func conversationOf(r *Request, common map[uint64]bool) uint64 {
	if r.Session != 0 || common == nil {
		return r.Session
	}
	for _, b := range r.Blocks {
		if !common[b.Key] {
			return stream.Hash(b.Key, sessionStream)
		}
	}
	return 0
}

// labelLog labels a log's requests, once they have all their content.
func (t *Trace) labelLog() (err error) {
	var common map[uint64]bool
	if t.hasBlocks && t.options.Labels.Adapters.Count > 0 {
		common, err = findCommonBlocks(t.log.Requests)
	}
	t.requests = withLabels(t.requests, &t.options, common)
	return err
}
