package results

// AdapterUse is what LoRA adapters cost a row.
type AdapterUse struct {
	Loads        int64   `json:"loads"`
	StallSeconds float64 `json:"stall_seconds"` // of all replicas
	StallShare   Figure  `json:"stall_share"`   // of the time in which they were ready or draining
	// Skipped is the attempts that later ones passed, since their adapter had no slot. A split one counts in each pool.
	Skipped      int64  `json:"skipped_requests"`
	SkippedShare Figure `json:"skipped_share"`
}

// Adapters returns nil for a row that serves none.
func (r *Row) Adapters() *AdapterUse {
	lora, run := r.Engine.FeaturesFor(r.Workload.Workload).LoRA, r.Run
	if lora.Slots == 0 {
		return nil
	}
	stalled := float64(run.Serving.AdapterLoads) * lora.Load
	serving := 0.0
	for _, pool := range r.EachPool() {
		serving += pool.Run.Seconds.Ready() + pool.Run.Seconds.Draining
	}
	attempts := run.Requests.Offered + run.Requests.Retries
	if run.Split != nil {
		attempts += run.Split.Handoffs.Split // each can be skipped in both pools
	}
	return &AdapterUse{
		Loads: run.Serving.AdapterLoads, StallSeconds: stalled,
		StallShare: Figure(stalled / serving),
		Skipped:    run.Serving.AdapterSkips, SkippedShare: Figure(ratio(run.Serving.AdapterSkips, attempts)),
	}
}
