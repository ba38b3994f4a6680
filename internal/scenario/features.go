package scenario

import "github.com/surgeplan/surgeplan/internal/serving"

// FeaturesFor returns the engine's features, without those that a workload gives nothing to do.
func (e *Engine) FeaturesFor(w *Workload) serving.Features {
	f := e.Features
	f.Priority = w.HasPriorities() && !e.FirstCome
	if !w.HasConstrained() {
		f.Constrained = serving.Constrained{}
	}
	if !w.HasAdapters() {
		f.LoRA = serving.LoRA{}
	}
	return f
}

// Unmodelled names what an engine and a workload use that the fluid model cannot represent.
// If there is any, all their runs are exact replays.
func (e *Engine) Unmodelled(w *Workload) (names []string) {
	add := func(used bool, name string) {
		if used {
			names = append(names, name)
		}
	}
	f := e.FeaturesFor(w)
	add(f.Speculation != serving.Speculation{}, "speculative decoding")
	add(f.Offload != serving.Offload{}, "KV offload")
	add(f.LoRA != serving.LoRA{}, "LoRA adapters")
	add(w.Classes != nil, "classes")
	add(f.Constrained != serving.Constrained{}, "constrained decoding")
	add(e.Split != nil, "split prefill and decode")
	return names
}
