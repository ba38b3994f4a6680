package sim

import "math"

const absent = math.MaxUint64

// tournament finds the slot with the least key, and the lowest slot among equals.
// Node i holds the least of nodes 2i and 2i+1; the second half of the slice is the slots.
type tournament []uint64

func newTournament() tournament { return tournament{absent, absent} }

func (t tournament) set(slot int, key uint64) {
	i := len(t)/2 + slot
	for t[i] = key; i > 1; t[i] = key {
		key = min(key, t[i^1])
		i /= 2
	}
}

func (t tournament) least() uint64 { return t[1] }

func (t tournament) winner() int {
	i, key := 1, t[1]
	for i < len(t)/2 {
		// Compiled without a branch, which here would be a coin toss.
		right := 0
		if t[2*i] != key {
			right = 1
		}
		i = 2*i + right
	}
	return i - len(t)/2
}

// holding returns a tournament with room for the slot.
func (t tournament) holding(slot int) tournament {
	if slot < len(t)/2 {
		return t
	}
	grown := make(tournament, 2*len(t))
	for i := range grown {
		grown[i] = absent
	}
	for i, key := range t[len(t)/2:] {
		grown.set(i, key)
	}
	return grown
}
