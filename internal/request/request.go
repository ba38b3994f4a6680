// Package request holds the one value that traffic, routers and replicas all share: a call to the model.
package request

// Request is one call to the model.
type Request struct {
	At            float64 // seconds from the start of the trace
	Input, Output int     // tokens
	// Blocks is the start of the prompt, as far as other requests may share it.
	// It is never changed, so it may be kept.
	Blocks []Block
	// Session is the same for the turns of one conversation, and zero if it is not known.
	Session uint64

	// These four fill one word, since requests are copied on the hot path.
	Priority    int32  // higher wins
	Adapter     uint16 // its LoRA adapter; zero for the base model
	Class       uint8  // the index of its class among those that share a pool
	Constrained bool   // its output must follow a grammar, such as a JSON schema
}

// Block is a piece of a prompt. Equal keys mean equal text from the prompt's
// first token to the block's last.
type Block struct {
	Key    uint64
	Tokens int
}
