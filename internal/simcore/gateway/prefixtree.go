package gateway

import "github.com/surgeplan/surgeplan/internal/request"

// treeTokens is about the 2^26 characters to which SGLang trims its tree.
const treeTokens = 1 << 24

// prefixTree is the router's own guess at what each replica has cached: where each block was last sent.
// It keeps two generations, and forgets the older when the newer is full.
type prefixTree struct {
	newer, older generation
	tokens       int
}

type generation map[uint64]sentRun

// sentRun is blocks that have always been sent together.
type sentRun struct {
	blocks []request.Block
	to     *Endpoint
}

// match returns the ready replica that was sent the longest start of a prompt.
func (t *prefixTree) match(r *request.Request) (e *Endpoint, tokens int) {
	e, tokens, known := t.newer.match(r, 0)
	if older, further, _ := t.older.match(r, known); older != nil {
		return older, further
	}
	return e, tokens
}

// match ignores matches of up to some tokens, and also returns how many tokens of the prompt it knows of.
func (g generation) match(r *request.Request, beyond int) (e *Endpoint, tokens, known int) {
	w := r.Walk()
	for len(w.Rest) > 0 {
		run, found := g[w.Key()]
		if !found {
			break
		}
		shared := w.Shares(run.blocks)
		w.Pass(shared)
		if w.Tokens > beyond && run.to.Life.State.Ready() {
			e, tokens = run.to, w.Tokens
		}
		if shared < len(run.blocks) {
			break
		}
	}
	return e, tokens, w.Tokens
}

func (t *prefixTree) record(r *request.Request, to *Endpoint) {
	if t.newer == nil {
		t.newer, t.older = generation{}, generation{}
	} else if t.tokens > treeTokens {
		t.newer, t.older = t.older, t.newer
		t.tokens = 0
		clear(t.newer)
	}
	w := r.Walk()
	for len(w.Rest) > 0 {
		key := w.Key()
		run, found := t.newer[key]
		if !found {
			t.newer[key] = sentRun{blocks: w.Rest, to: to}
			t.tokens += w.Pass(len(w.Rest))
			return
		}
		shared := w.Shares(run.blocks)
		t.newer[key] = sentRun{blocks: run.blocks[:shared], to: to}
		w.Pass(shared)
		if rest := run.blocks[shared:]; len(rest) > 0 {
			t.newer[w.Branch(rest).Key()] = sentRun{blocks: rest, to: run.to}
		}
	}
}
