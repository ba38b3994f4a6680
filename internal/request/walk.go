package request

// Walk is a place in a prompt. Caches and routers keep blocks that always came together as one run,
// so that a prompt costs them a few look-ups and not one for each block. Request.Walk starts one.
type Walk struct {
	Rest   []Block
	Tokens int // before Rest
	passed uint64
}

// Walk returns the start of the prompt. The same text under another adapter has other keys, as its KV cache differs.
func (r *Request) Walk() Walk { return Walk{Rest: r.Blocks, passed: uint64(r.Adapter) * golden} }

// golden is 2^64 over the golden ratio, as in Fibonacci hashing.
const golden = 0x9e3779b97f4a7c15

// Key names the run that starts here, by its first block and all those before. Rest must not be empty.
func (w *Walk) Key() uint64 { return chain(w.passed, w.Rest[0].Key) }

// chain hashes a key onto those before it.
func chain(passed, key uint64) uint64 { return (passed ^ passed>>29 ^ key + 1) * golden }

// Shares returns how many blocks from here are the first of a run.
func (w *Walk) Shares(run []Block) (count int) {
	for count < min(len(run), len(w.Rest)) && run[count].Key == w.Rest[count].Key {
		count++
	}
	return count
}

// Pass moves on by some blocks, and returns their tokens.
func (w *Walk) Pass(count int) (tokens int) {
	passed := w.passed
	for _, b := range w.Rest[:count] {
		passed = chain(passed, b.Key)
		tokens += b.Tokens
	}
	*w = Walk{Rest: w.Rest[count:], Tokens: w.Tokens + tokens, passed: passed}
	return tokens
}

// Branch returns the same place in another prompt, which goes on with the given blocks.
func (w *Walk) Branch(rest []Block) *Walk {
	return &Walk{Rest: rest, Tokens: w.Tokens, passed: w.passed}
}
