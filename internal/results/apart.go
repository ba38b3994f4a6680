package results

import "github.com/surgeplan/surgeplan/internal/finance"

// Apart is what a workload would cost with a deployment for each of its classes, or else for each of its adapters.
type Apart struct {
	By          string  `json:"by"` // "class" or "adapter"
	Deployments []Alone `json:"deployments"`
	// Annual counts the engine's fixed costs once. It and Saving are nil if some deployment has no recommendation.
	Annual *finance.Cents `json:"annual_cost"`
	Saving *finance.Cents `json:"saving_of_sharing"`
}

// Alone is one class or adapter on a deployment of its own. Without a recommendation it has only a name.
type Alone struct {
	Name     string         `json:"name"`
	Strategy optional       `json:"strategy"`
	Annual   *finance.Cents `json:"annual_cost"` // without fixed costs
	// Interpolated is set if its cost was taken from those of a busier and a quieter adapter.
	Interpolated bool `json:"interpolated"`
}

// AloneOf summarises the plan of one class or adapter.
func AloneOf(name string, planned *Workload) Alone {
	best := planned.Recommended()
	if best == nil {
		return Alone{Name: name}
	}
	return Alone{
		Name: name, Strategy: optional(best.Strategy.Name), Annual: new(best.Expected() - best.Engine.Fixed()),
	}
}

// SetApart sets the recommendation against some deployments.
func (w *Workload) SetApart(by string, deployments []Alone) {
	w.Apart = &Apart{By: by, Deployments: deployments}
	best := w.Recommended()
	annual := best.Engine.Fixed()
	for _, d := range deployments {
		if d.Annual == nil {
			return
		}
		annual += *d.Annual
	}
	w.Apart.Annual, w.Apart.Saving = &annual, new(annual-best.Expected())
}
