package stats

// Sharing is what a quota did to the pools on one type of GPU.
type Sharing struct {
	// Held is the GPUs of the nodes that count against the quota, from each time in the span on.
	Held []GPUStep
	// Preempted counts, by each pool's Share.Tenant, the replicas that were stopped to make room for a higher priority.
	Preempted map[int]int
}

// GPUStep is some GPUs from a time on.
type GPUStep struct {
	At   float64
	GPUs int
}

// Peak is the most GPUs that were held at once.
func (s Sharing) Peak() (peak int) {
	for _, step := range s.Held {
		peak = max(peak, step.GPUs)
	}
	return peak
}
