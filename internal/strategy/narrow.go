package strategy

// Narrowed returns settings that leave only the fleet's size to the tuner: its target, floor and window. The signal,
// its averaging and the response become the values that a search starts from, which makes it several times shorter.
func (s Settings) Narrowed() Settings {
	if s.forSplit != nil {
		s.forSplit = new(s.forSplit.Narrowed())
	}
	for i, pool := range s.Pools() {
		s = s.WithPool(i, pool.Narrowed())
	}
	s.Policy = s.Policy.clone()
	if p, ok := s.Policy.(interface{ asHPA() *HPAPolicy }); ok {
		p.asHPA().response = responseSearch{}
	}
	if p, ok := s.Policy.(interface{ narrowSignal() }); ok {
		p.narrowSignal()
	}
	return s
}

func (r *reactive) narrowSignal() {
	if r.search.offered != nil {
		r.search.offered = r.search.offered[:1]
	}
	if r.search.tunesAverage {
		r.search.average = shortestRate
	}
}
