package gateway

import "math"

// gauges is a replica as of its last change. Until the next, its queue stays as it is and its memory only fills.
type gauges struct {
	waiting     int
	leastMemory float64
}

// byScores adds scores from 0 to 1: the share of KV memory that is free, where the replica's queue lies between the
// longest and the shortest, and how ready it is for an adapter, if one is given. Ties are broken at random.
func (t *Router) byScores(adapter uint16, now float64) (chosen *Endpoint) {
	shortest, longest := math.MaxInt, 0
	for _, e := range t.Ready {
		shortest = min(shortest, e.waiting)
		longest = max(longest, e.waiting)
	}
	best, ties, mostForAdapter := math.Inf(-1), 0, float64(min(adapter, 1))
	for _, e := range t.Ready {
		queue := float64(longest-e.waiting) / float64(max(1, longest-shortest))
		if 1-e.leastMemory+queue+mostForAdapter < best {
			continue // which spares most replicas the work of finding their memory now
		}
		score := 1 - e.MemoryShare(now) + queue
		if adapter != 0 {
			score += adapterScore(e, adapter, t.adapterSlots)
		}
		if score < best {
			continue
		}
		if score > best {
			best, ties = score, 0
		}
		ties++
		if t.rng.IntN(ties) == 0 {
			chosen = e
		}
	}
	return chosen
}

// adapterScore is llm-d's. It sees the adapters that requests use or wait for, and not those that are only loaded.
func adapterScore(e *Endpoint, adapter uint16, slots int) float64 {
	state := e.Adapter(adapter)
	active, queued := e.Adapters()
	switch {
	case state.Active:
		return 1
	case active+queued < slots:
		return 0.8
	case state.Queued:
		return 0.6
	}
	return 0
}
