package dynamo

// Budget bounds the GPUs of all the pools together. Either bound may be NoBudget.
type Budget struct{ Least, Most int }

// size is the replicas that a pool wants, the fewest that it may have, and the GPUs of each.
type size struct{ replicas, least, gpus int }

func (b Budget) exceeded(gpus int) bool { return b.Most >= 0 && gpus > b.Most }

// lacking allows a shortfall of one replica under a ceiling, since whole replicas may not fit between the two bounds.
func (b Budget) lacking(gpus, largest int) bool {
	if b.Most >= 0 {
		gpus += largest
	}
	return gpus < b.Least
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (b Budget) fitOne(s size) int {
	switch gpus := s.replicas * s.gpus; {
	case b.exceeded(s.least * s.gpus):
		return 0
	case b.exceeded(gpus):
		return b.Most / s.gpus
	case b.lacking(gpus, s.gpus) && b.Most >= 0:
		return min(ceilDiv(b.Least, s.gpus), b.Most/s.gpus)
	case b.lacking(gpus, s.gpus):
		return ceilDiv(b.Least, s.gpus)
	}
	return s.replicas
}

// fitPair scales prefill in proportion, and gives decode what is left.
func (b Budget) fitPair(p, d size) (prefill, decode int) {
	switch gpus := p.replicas*p.gpus + d.replicas*d.gpus; {
	case b.exceeded(p.least*p.gpus + d.least*d.gpus):
		return 0, 0
	case b.exceeded(gpus):
		room := (b.Most - d.least*d.gpus) / p.gpus
		prefill = max(p.least, min(room, p.replicas*b.Most/gpus))
		return prefill, (b.Most - prefill*p.gpus) / d.gpus
	case b.lacking(gpus, max(p.gpus, d.gpus)):
		prefill = ceilDiv(p.replicas*b.Least, gpus)
		decode = max(d.least, ceilDiv(max(0, b.Least-prefill*p.gpus), d.gpus))
		if !b.exceeded(prefill*p.gpus + decode*d.gpus) {
			return prefill, decode
		}
	}
	return p.replicas, d.replicas
}
