// Package labels gives requests what no trace records: their class, priority, LoRA adapter and grammar.
package labels

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
)

// MaxAdapters is the most adapters that a request can tell apart.
const MaxAdapters = math.MaxUint16

// Rule says how to label some traffic. The zero value leaves it as it is.
type Rule struct {
	Class       uint8
	Priority    int32
	Adapters    Adapters
	Constrained float64 // the share of requests whose output must follow a grammar
}

// Adapters is LoRA adapters, numbered from 1. The k-th is as popular as 1 / k^Skew, which is Zipf's law.
type Adapters struct {
	Count int
	Skew  float64
}

// Labeller returns a function that labels each request of one pass over some traffic. conversation is the same for
// requests that must get the same labels, and zero for one that stands alone.
func (rule Rule) Labeller(seed uint64) func(r *request.Request, conversation uint64) {
	// Each label has its own stream, so that adding one leaves the others as they were.
	const adapterStream, grammarStream = 0xada, 0x65a
	adapter, grammar := uniform(seed, adapterStream), uniform(seed, grammarStream)
	cumulative := rule.Adapters.cumulative()
	return func(r *request.Request, conversation uint64) {
		r.Class, r.Priority = rule.Class, rule.Priority
		if len(cumulative) > 0 {
			before, _ := slices.BinarySearch(cumulative, adapter(conversation)*cumulative[len(cumulative)-1])
			r.Adapter = uint16(before + 1)
		}
		if rule.Constrained > 0 {
			r.Constrained = grammar(0) < rule.Constrained
		}
	}
}

// Shares returns each adapter's share of the requests.
func (a Adapters) Shares() []float64 {
	shares := a.cumulative()
	total := shares[len(shares)-1]
	for k := range shares {
		shares[k] = math.Pow(float64(k+1), -a.Skew) / total
	}
	return shares
}

// cumulative returns the popularity of each adapter and of those before it.
func (a Adapters) cumulative() (sums []float64) {
	sum := 0.0
	for k := 1; k <= min(a.Count, MaxAdapters); k++ {
		sum += math.Pow(float64(k), -a.Skew)
		sums = append(sums, sum)
	}
	return sums
}

// uniform returns a function that draws from 0 to 1, and always the same for one conversation.
func uniform(seed, stream uint64) func(conversation uint64) float64 {
	alone := rand.New(rand.NewPCG(seed, stream))
	source := new(rand.PCG)
	own := rand.New(source)
	return func(conversation uint64) float64 {
		if conversation == 0 {
			return alone.Float64()
		}
		source.Seed(seed^stream, conversation)
		return own.Float64()
	}
}
