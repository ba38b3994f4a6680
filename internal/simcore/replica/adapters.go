package replica

// adapters is the LoRA adapters of one replica. Its GPU has a slot for each of a few.
type adapters struct {
	slots        int
	all          []*adapter // by Request.Adapter
	loaded       []*adapter // those in slots
	active       int        // those that admitted requests use
	queued       int        // those that waiting requests want
	released     int        // skipped requests whose adapters have since become active
	pendingLoads int        // which stall the next step
	drops        int        // a clock, for least recently used
}

type adapter struct {
	users, waiters int
	loaded         bool
	lastUsed       int
	skipped        ranking // its requests that were passed over
}

// AdapterState is what a router can know of one adapter on a replica.
type AdapterState struct {
	Active bool // admitted requests use it
	Loaded bool // it is in a slot, so it needs no load
	Queued bool // waiting requests want it
}

// Adapter returns the state of an adapter. The base model, and any adapter without LoRA, has the zero state.
func (r *Replica) Adapter(id uint16) AdapterState {
	if r.adapters == nil || int(id) >= len(r.adapters.all) {
		return AdapterState{}
	}
	a := r.adapters.all[id]
	return AdapterState{Active: a.users > 0, Loaded: a.loaded, Queued: a.waiters > 0}
}

// Adapters returns how many adapters are Active, and how many are Queued. One may be both.
func (r *Replica) Adapters() (active, queued int) {
	if r.adapters == nil {
		return 0, 0
	}
	return r.adapters.active, r.adapters.queued
}

func (a *adapters) full() bool { return a.active == a.slots }

func (a *adapters) of(s *sequence) *adapter {
	for int(s.Adapter) >= len(a.all) {
		a.all = append(a.all, &adapter{skipped: ranking{kind: inAdapter}})
	}
	return a.all[s.Adapter]
}

// allow reports whether a request could join the batch, as far as its adapter goes.
func (a *adapters) allow(s *sequence) bool { return s.Adapter == 0 || !a.full() || a.of(s).users > 0 }

// wait counts a request that starts to wait, with a change of 1, or stops, with -1.
func (a *adapters) wait(s *sequence, change int) {
	own := a.of(s)
	a.queued -= min(own.waiters, 1)
	own.waiters += change
	a.queued += min(own.waiters, 1)
}

// unskip takes a request from among its adapter's skipped ones.
func (a *adapters) unskip(s *sequence) {
	own := a.of(s)
	own.skipped.remove(s)
	a.released -= min(own.users, 1)
}

// take gives an allowed request its adapter, and reports whether that has to be loaded.
func (a *adapters) take(s *sequence) (loads bool) {
	own := a.of(s)
	s.holdsAdapter = true
	own.users++
	if own.users == 1 {
		a.active++
		a.released += own.skipped.count
	}
	if own.loaded {
		return false
	}
	own.loaded = true
	a.pendingLoads++
	if len(a.loaded) < a.slots {
		a.loaded = append(a.loaded, own)
		return true
	}
	oldest := -1
	for i, other := range a.loaded {
		if other.users == 0 && (oldest < 0 || other.lastUsed < a.loaded[oldest].lastUsed) {
			oldest = i
		}
	}
	a.loaded[oldest].loaded = false
	a.loaded[oldest] = own
	return true
}

func (a *adapters) drop(s *sequence) {
	own := a.of(s)
	s.holdsAdapter = false
	a.drops++
	own.lastUsed = a.drops
	own.users--
	if own.users == 0 {
		a.active--
		a.released -= own.skipped.count
	}
}
