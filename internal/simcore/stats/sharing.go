package stats

import (
	"cmp"
	"math"
	"slices"
)

// Sharing is what a quota did to the pools on one type of GPU.
type Sharing struct {
	// Held is the GPUs of the nodes that count against the quota, within the span.
	Held GPUSteps
	// Preempted counts, by each pool's Share.Tenant, the replicas that were stopped to make room for a higher priority.
	Preempted map[int]int
}

// GPUStep is some GPUs from a time on.
type GPUStep struct {
	At   float64
	GPUs int
}

// GPUSteps is GPUs over time, in order. There are none before the first.
type GPUSteps []GPUStep

// Peak is the most GPUs at one time.
func (s GPUSteps) Peak() (peak int) {
	for _, step := range s {
		peak = max(peak, step.GPUs)
	}
	return peak
}

// SumSteps adds GPUs up moment by moment.
func SumSteps(all ...GPUSteps) (sum GPUSteps) {
	var changes GPUSteps
	for _, steps := range all {
		before := 0
		for _, step := range steps {
			changes = append(changes, GPUStep{At: step.At, GPUs: step.GPUs - before})
			before = step.GPUs
		}
	}
	slices.SortStableFunc(changes, func(a, b GPUStep) int { return cmp.Compare(a.At, b.At) })
	level := 0
	for i, change := range changes {
		level += change.GPUs
		if i+1 == len(changes) || changes[i+1].At > change.At {
			sum = append(sum, GPUStep{At: change.At, GPUs: level})
		}
	}
	return sum
}

// Means returns the mean GPUs in each bin of a span. The last bin may be shorter.
func (s GPUSteps) Means(bin, span float64) []float64 {
	means := make([]float64, int(math.Ceil(span/bin)))
	for i, step := range s {
		end := span
		if i+1 < len(s) {
			end = s[i+1].At
		}
		for b := int(step.At / bin); b < len(means) && float64(b)*bin < end; b++ {
			from, to := float64(b)*bin, min(span, float64(b+1)*bin)
			means[b] += float64(step.GPUs) * (min(end, to) - max(step.At, from)) / (to - from)
		}
	}
	return means
}
