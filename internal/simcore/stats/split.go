package stats

import (
	"math"
	"slices"
)

// Split is the part of a Result that only a deployment with a prefill and a decode pool has.
//
// The Result itself then holds what the clients saw, and both pools together: their counts of replicas added up, and
// their Seconds in decode replicas' worth of GPUs. Its nodes are left out if the pools are on two types of GPU.
type Split struct {
	// Pools is the prefill and the decode pool. Each has its own replicas and time, and the clients' requests.
	Pools       [2]*Result
	TwoGPUTypes bool
	Handoffs    Handoffs
}

// Handoffs counts what passed between the pools, over all attempts.
type Handoffs struct {
	Split, Local int64 // attempts that were meant for a prefill replica, and that a decode replica was to prefill
	Transfers    int64
	Tokens       int64   // that those moved
	Seconds      float64 // that they took once the prompt was prefilled and the memory reserved
	// Blocked is how long prefilled prompts held a prefill replica's memory for want of room on a decode replica,
	// or the reverse: how long a decode replica kept memory for prompts that had yet to start.
	Blocked float64
}

// ByGPU returns a result for each type of GPU: the pools' if they are on two, and else the result itself.
func (r *Result) ByGPU() []*Result {
	if r.Split != nil && r.Split.TwoGPUTypes {
		return r.Split.Pools[:]
	}
	return []*Result{r}
}

// Join returns the result of a split deployment. Both pools must have kept their Changes, and the decode pool's
// result must hold the clients' requests. weight is the GPUs of a prefill replica over those of a decode replica.
func Join(split Split, weight float64) *Result {
	prefill, decode := split.Pools[0], split.Pools[1]
	r := new(*decode)
	r.Split = &split
	r.Seconds.add(prefill.Seconds, weight)
	r.addCounts(prefill)
	r.joinFleets(prefill, decode)
	r.Timeline.Bins = slices.Clone(r.Timeline.Bins)
	for i, bin := range prefill.Timeline.Bins {
		r.Timeline.Bins[i].Ready += bin.Ready
		r.Timeline.Bins[i].Billed += bin.Billed
	}
	prefill.takeRequests(decode)
	return r
}

func (s *ReplicaSeconds) add(other ReplicaSeconds, weight float64) {
	s.Billed += weight * other.Billed
	s.Serving += weight * other.Serving
	s.Idle += weight * other.Idle
	s.Starting += weight * other.Starting
	s.Draining += weight * other.Draining
	s.Stranded += weight * other.Stranded
	s.Spot += weight * other.Spot
	s.Standby += weight * other.Standby
	s.Pending += weight * other.Pending
}

func (r *Result) addCounts(other *Result) {
	lives := r.ScaledUpLife*float64(r.Starts) + other.ScaledUpLife*float64(other.Starts)
	r.Starts += other.Starts
	r.ScaledUpLife = lives / float64(max(1, r.Starts))
	r.MostAsked += other.MostAsked
	r.NeverServed += other.NeverServed
	r.ScaleUps += other.ScaleUps
	r.Rescales += other.Rescales
	r.Reversals += other.Reversals
	r.Preemptions += other.Preemptions
	r.Serving.Add(other.Serving)
	r.Nodes.Reclaimed += other.Nodes.Reclaimed
	r.Nodes.Failed += other.Nodes.Failed
	r.Backlog = max(r.Backlog, other.Backlog)
	r.LongestDrain = max(r.LongestDrain, other.LongestDrain)
	r.PeakReplicaLoad = max(r.PeakReplicaLoad, other.PeakReplicaLoad)
	r.Rollouts.Finished = min(r.Rollouts.Finished, other.Rollouts.Finished)
	r.Rollouts.Longest = max(r.Rollouts.Longest, other.Rollouts.Longest)
	r.Rollouts.PeakSurge += other.Rollouts.PeakSurge
	r.WarmUp = other.WarmUp // it is the prefill pool's cache that saves work
}

// joinFleets adds the pools up moment by moment. Nodes are counted in the largest size that divides both pools'.
func (r *Result) joinFleets(prefill, decode *Result) {
	nodeGPUs := CommonNode(prefill.Nodes.GPUs, decode.Nodes.GPUs)
	r.Changes, r.Levels, r.Nodes.OnDemand, r.Nodes.GPUs = nil, nil, nil, nodeGPUs
	r.MinReady, r.MaxReady = math.MaxInt, 0
	for a, b := prefill.Changes, decode.Changes; len(a) > 0 && len(b) > 0; {
		both := Change{At: max(a[0].At, b[0].At), Ready: a[0].Ready + b[0].Ready, Live: a[0].Live + b[0].Live}
		end := min(endOfFirst(a, r.Span), endOfFirst(b, r.Span))
		if !r.Split.TwoGPUTypes {
			both.OnDemand = (a[0].OnDemand*prefill.Nodes.GPUs + b[0].OnDemand*decode.Nodes.GPUs) / nodeGPUs
			r.Nodes.OnDemand = addAt(r.Nodes.OnDemand, both.OnDemand, end-both.At)
		}
		r.Changes = append(r.Changes, both)
		r.Levels = addAt(r.Levels, both.Live, end-both.At)
		r.MinReady, r.MaxReady = min(r.MinReady, both.Ready), max(r.MaxReady, both.Ready)
		if endOfFirst(a, r.Span) == end {
			a = a[1:]
		}
		if endOfFirst(b, r.Span) == end {
			b = b[1:]
		}
	}
}

func endOfFirst(changes []Change, span float64) float64 {
	if len(changes) > 1 {
		return changes[1].At
	}
	return span
}

// CommonNode returns the largest number of GPUs that two sizes of node are both multiples of. Zero stands for no node.
func CommonNode(a, b int) int {
	if b == 0 {
		return a
	}
	return CommonNode(b, a%b)
}

// takeRequests gives a pool that clients never meet the figures by which it is judged.
func (r *Result) takeRequests(from *Result) {
	r.Requests, r.Misses, r.OutputTokens = from.Requests, from.Misses, from.OutputTokens
	r.Classes = from.Classes
	r.WorstHour, r.WorstHourStart, r.HasWorstHour = from.WorstHour, from.WorstHourStart, from.HasWorstHour
	for i, bin := range from.Timeline.Bins {
		bin.Ready, bin.Billed = r.Timeline.Bins[i].Ready, r.Timeline.Bins[i].Billed
		r.Timeline.Bins[i] = bin
	}
}
