// Package serving holds the settings of the optional features of an inference engine, as plain values.
// The zero value of each turns it off. Times are seconds.
package serving

import (
	"errors"
	"math"
	"sort"
)

// Features is what a replica does beyond its profile.
type Features struct {
	Speculation Speculation
	Offload     Offload
	LoRA        LoRA
	Constrained Constrained
	// Priority serves and preempts requests by their priority, and only then by their arrival.
	Priority bool
	Transfer Transfer
}

// Any reports whether any feature is on.
func (f Features) Any() bool { return f != Features{} }

// MaxDraftTokens bounds Speculation.Tokens.
const MaxDraftTokens = 64

// Speculation is speculative decoding: each step drafts some tokens, and keeps those before the first that is rejected.
type Speculation struct {
	Tokens     int     // drafted for each request in each step
	Acceptance float64 // the chance that a drafted token passes, if those before it did
	Draft      float64 // the time to draft one token for the whole batch
	// LeastCheck is the least time to check one drafted token, for a profile whose prompts have been made free.
	LeastCheck float64
}

// MeanLength returns the mean tokens that a step gives a request, with the one that needs no draft.
func (s Speculation) MeanLength() float64 {
	length, chance := 1.0, 1.0
	for range s.Tokens {
		chance *= s.Acceptance
		length += chance
	}
	return length
}

// AcceptanceFor returns the acceptance at which drafts of some tokens have a mean length.
// It is 0 or 1 for a length that they cannot have.
func AcceptanceFor(tokens int, meanLength float64) float64 {
	const parts = 1 << 30
	found := sort.Search(parts, func(i int) bool {
		return Speculation{Tokens: tokens, Acceptance: float64(i) / parts}.MeanLength() >= meanLength
	})
	return float64(found) / parts
}

// Offload is a second tier of prefix cache, as in host memory. Each replica has its own.
type Offload struct {
	KVTokens int // its size
	Link         // from it to the GPU
}

// Link is a path over which KV cache moves.
type Link struct {
	Base            float64 // the time that any move takes
	TokensPerSecond float64 // zero for no limit
}

// Seconds returns the time to move the KV cache of some tokens.
func (l Link) Seconds(tokens int) float64 {
	if l.TokensPerSecond == 0 {
		return l.Base
	}
	return l.Base + float64(tokens)/l.TokensPerSecond
}

// LoRA is the serving of many adapters on one base model.
type LoRA struct {
	Slots    int     // the adapters that the GPU holds, and so the most in one batch
	Load     float64 // how long the whole batch stalls to load one
	Overhead float64 // the share by which a step is longer while any adapter is in use
}

// Constrained is what a decode step takes longer for requests whose output must follow a grammar.
type Constrained struct {
	PerStep     float64 // if it has any such request
	PerSequence float64 // for each of them
}

// Transfer is how a prompt's KV cache gets from a prefill replica to a decode replica.
type Transfer struct {
	Protocol Protocol
	Link
	// ReserveTokens is the memory that a decode replica keeps free for each request's output, under Push.
	ReserveTokens int
}

// PushReserveTokens is SGLang's default for Transfer.ReserveTokens.
const PushReserveTokens = 512

// Protocol is the order in which two replicas work on one request.
type Protocol uint8

// The protocols.
const (
	NotSplit Protocol = iota
	// Pull is vLLM's. The prompt is prefilled first. The decode replica then reserves memory, reads what it lacks,
	// and computes the last prompt token again to give the first token.
	Pull
	// Push is SGLang's. The decode replica reserves memory first. The prefill replica then sends the whole prompt,
	// with the first token.
	Push
)

// Check reports settings built in code that could not be simulated.
func (f Features) Check() error {
	for _, x := range []float64{
		f.Speculation.Acceptance, f.Speculation.Draft, f.Offload.Base, f.Offload.TokensPerSecond, f.LoRA.Load,
		f.LoRA.Overhead, f.Constrained.PerStep, f.Constrained.PerSequence, f.Transfer.Base, f.Transfer.TokensPerSecond,
	} {
		if !(x >= 0) || math.IsInf(x, 1) {
			return errors.New("sim: the times and rates of serving features must be finite and not negative")
		}
	}
	switch {
	case min(f.Speculation.Tokens, f.Offload.KVTokens, f.LoRA.Slots, f.Transfer.ReserveTokens) < 0:
		return errors.New("sim: the sizes of serving features must not be negative")
	case f.Speculation.Tokens > MaxDraftTokens || f.Speculation.Acceptance > 1:
		return errors.New("sim: speculation drafts at most 64 tokens, with an acceptance of at most 1")
	}
	return nil
}
