package plan

import (
	"regexp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// sizeRemedies returns the ladders that give a row more replicas. Of two pools, the likelier cause comes first.
func sizeRemedies(r *results.Row, c evaluate.Case) []ladder {
	pools := r.Pools()
	if pools == nil {
		return []ladder{higherMax(r), lowerTargets(r, c), higherFloor(r, c)}
	}
	var ladders [2][]ladder
	for i, pool := range pools {
		for _, l := range sizeRemedies(pool, c.Pool(i)) {
			ladders[i] = append(ladders[i], onPool(i, pool.Role.String(), l))
		}
	}
	if n := r.Run.Requests; n.LateTPOT > n.LateTTFT+n.TimedOut {
		slices.Reverse(ladders[:])
	}
	return append(slices.Concat(ladders[:]...), fasterTransfer(r))
}

// floorRemedies returns the ladders that raise the floor of a row, or of each of its pools.
func floorRemedies(r *results.Row, c evaluate.Case) (ladders []ladder) {
	if r.Engine.Split == nil {
		ladders = append(ladders, higherFloor(r, c))
	}
	for i, pool := range r.Pools() {
		ladders = append(ladders, onPool(i, pool.Role.String(), higherFloor(pool, c.Pool(i))))
	}
	return slices.DeleteFunc(ladders, func(l ladder) bool { return len(l) == 0 })
}

var settingKey = regexp.MustCompile(`[a-z_]+ = `)

// onPool turns changes to a pool's own case into changes to the case that it is a part of.
func onPool(index int, role string, own ladder) (l ladder) {
	for _, step := range own {
		l = append(l, change{settingKey.ReplaceAllString(step.words, role+".$0"), func(c *evaluate.Case) {
			pool := c.Pool(index)
			step.apply(&pool)
			c.Settings = c.Settings.WithPool(index, pool.Settings)
		}})
	}
	return l
}

// fasterTransfer is for a row whose transfers take a notable part of the TTFT limit.
func fasterTransfer(r *results.Row) (l ladder) {
	const notable = 0.1
	if !(float64(r.Handoff().MeanTransferMS)/1000 > notable*r.Workload.SLO.TTFT) {
		return nil
	}
	for _, factor := range []float64{1.5, 2, 4, 8} {
		rate := factor * r.Engine.Split.Handoff.TokensPerSecond
		l = append(l, change{"kv_transfer.tokens_per_second = " + units.Plain(rate), func(c *evaluate.Case) {
			engine := *c.Engine.Engine
			engine.Split = new(*engine.Split)
			engine.Split.Handoff.TokensPerSecond = rate
			c.Engine = &evaluate.Engine{Engine: &engine, Capacity: c.Engine.Capacity}
		}})
	}
	return l
}
