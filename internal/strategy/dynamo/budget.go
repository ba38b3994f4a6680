package dynamo

// Budget bounds the GPUs of all the pools together. Either bound may be NoBudget.
type Budget struct{ Least, Most int }

// Size is the replicas that a pool wants, the fewest that it may have, and the GPUs of each.
type Size struct{ Replicas, Least, GPUs int }

func (b Budget) exceeded(gpus int) bool { return b.Most >= 0 && gpus > b.Most }

// lacking allows a shortfall of one replica under a ceiling, since whole replicas may not fit between the two bounds.
func (b Budget) lacking(gpus, largest int) bool {
	if b.Most >= 0 {
		gpus += largest
	}
	return gpus < b.Least
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (b Budget) fitOne(s Size) int {
	switch gpus := s.Replicas * s.GPUs; {
	case b.exceeded(s.Least * s.GPUs):
		return 0
	case b.exceeded(gpus):
		return b.Most / s.GPUs
	case b.lacking(gpus, s.GPUs) && b.Most >= 0:
		return min(ceilDiv(b.Least, s.GPUs), b.Most/s.GPUs)
	case b.lacking(gpus, s.GPUs):
		return ceilDiv(b.Least, s.GPUs)
	}
	return s.Replicas
}

// FitPair scales prefill in proportion, and gives decode what is left.
func (b Budget) FitPair(p, d Size) (prefill, decode int) {
	switch gpus := p.Replicas*p.GPUs + d.Replicas*d.GPUs; {
	case b.exceeded(p.Least*p.GPUs + d.Least*d.GPUs):
		return 0, 0
	case b.exceeded(gpus):
		room := (b.Most - d.Least*d.GPUs) / p.GPUs
		prefill = max(p.Least, min(room, p.Replicas*b.Most/gpus))
		return prefill, (b.Most - prefill*p.GPUs) / d.GPUs
	case b.lacking(gpus, max(p.GPUs, d.GPUs)):
		prefill = ceilDiv(p.Replicas*b.Least, gpus)
		decode = max(d.Least, ceilDiv(max(0, b.Least-prefill*p.GPUs), d.GPUs))
		if !b.exceeded(prefill*p.GPUs + decode*d.GPUs) {
			return prefill, decode
		}
	}
	return p.Replicas, d.Replicas
}
