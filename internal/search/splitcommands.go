package search

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore"
)

// addPools gives a pair its two replicas, with the commands that launch and measure each.
func (s *Search) addPools(c *candidate) {
	for i, own := range c.pools {
		role := simcore.Roles[i].String()
		own = new(*own)
		own.LaunchNotes = nil
		s.addCommands(own) // it is measured whole, as any replica is
		for _, note := range own.LaunchNotes {
			if !slices.Contains(c.LaunchNotes, note) {
				c.LaunchNotes = append(c.LaunchNotes, note)
			}
		}
		launch := command{slices.Clone(own.Launch)}
		launch.addIf(c.Engine == "vllm", "--kv-transfer-config", `{"kv_connector":"NixlConnector","kv_role":"kv_both"}`)
		launch.addIf(c.Engine == "sglang", "--disaggregation-mode", role)
		c.Pools = append(c.Pools, results.Pool{
			Role: role, Shape: own.Shape, Layout: own.layout, Name: c.Name + "-" + role, Like: own.Name,
			Profile: own.engine.Profile, Launch: launch.Command, Calibrate: own.Calibrate,
		})
	}
	c.LaunchNotes = append(c.LaunchNotes, "Put a router in front that sends each request to both pools, such as "+
		"llm-d's or Dynamo's. The pools need a network that moves KV cache as fast as the plan assumed.")
	if c.Engine == "trtllm" {
		c.LaunchNotes = append(c.LaunchNotes, "TensorRT-LLM takes its cache_transceiver_config only in a YAML file.")
	}
}
