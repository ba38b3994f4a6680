package text

import (
	"github.com/surgeplan/surgeplan/internal/results"
)

// launchPools is launch for a split deployment.
func (p *page) launchPools(d *results.Deployment) {
	for _, pool := range d.Pools {
		p.blank()
		p.line("Launch each " + pool.Role + " replica")
		p.command("  ", pool.Launch)
	}
	p.list(d.LaunchNotes)
}
