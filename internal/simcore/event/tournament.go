package event

import "math"

// Absent is the key of an empty slot. It is above every count, and above the bits of every time.
const Absent = math.MaxInt64

// Tournament is a winner tree: it finds the slot with the least key, and the lowest slot among equals.
// Node i holds the winner of nodes 2i and 2i+1, and the second half of the slice is the slots.
type Tournament []entry

type entry struct {
	key  uint64
	slot int
}

// NewTournament returns one with a single empty slot.
func NewTournament() Tournament { return Tournament{{key: Absent}, {key: Absent}} }

// Set changes a slot's key.
func (t Tournament) Set(slot int, key uint64) {
	i := len(t)/2 + slot
	t[i] = entry{key: key, slot: slot}
	for i > 1 {
		// A sibling on the left wins a tie. Written so, it compiles without a branch, which would be unpredictable.
		sibling := t[i^1]
		if sibling.key-uint64(i&1)+1 <= key {
			slot = sibling.slot
		}
		key = min(key, sibling.key)
		i >>= 1
		t[i] = entry{key: key, slot: slot}
	}
}

// Key returns a slot's key.
func (t Tournament) Key(slot int) uint64 { return t[len(t)/2+slot].key }

// Least returns the least key.
func (t Tournament) Least() uint64 { return t[1].key }

// Winner returns the slot that has the least key.
func (t Tournament) Winner() int { return t[1].slot }

// Grow returns a tournament with room for the slot.
func (t Tournament) Grow(slot int) Tournament {
	if slot < len(t)/2 {
		return t
	}
	grown := make(Tournament, 2*len(t))
	for i := range grown {
		grown[i].key = Absent
	}
	for i, e := range t[len(t)/2:] {
		grown.Set(i, e.key)
	}
	return grown.Grow(slot)
}
