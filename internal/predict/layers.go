package predict

import (
	"cmp"
	"fmt"
	"slices"
)

// job is what a layer does.
type job int

const (
	fullAttention job = iota + 1
	windowAttention
	recurrence
	mlpOnly
	expertsOnly
)

// jobs has the words of layer_types and the letters of Nemotron's hybrid_override_pattern.
var jobs = map[string]job{
	"full_attention": fullAttention, "attention": fullAttention, "deepseek_sparse_attention": fullAttention,
	"compressed_sparse_attention": fullAttention, "heavily_compressed_attention": fullAttention,
	"sliding_attention": windowAttention, "chunked_attention": windowAttention,
	"linear_attention": recurrence, "mamba": recurrence, "conv": recurrence, "mlp": mlpOnly, "moe": expertsOnly,
	"*": fullAttention, "M": recurrence, "-": mlpOnly, "E": expertsOnly,
}

func (c *config) addLayer(a *Architecture, layer int) {
	switch j := c.jobOf(layer); {
	case c.at("block_configs").Exists():
		c.addPrunedLayer(a, layer)
	case j == mlpOnly:
		c.addMLP(a, layer, c.denseSize(layer))
	case j == expertsOnly:
		c.addExperts(a, layer)
	default:
		c.addMixers(a, layer, j)
		if !c.oneJob {
			c.addFeedForward(a, layer)
		}
	}
}

func (c *config) addMixers(a *Architecture, layer int, j job) {
	a.Layers += 0.5
	if j != recurrence {
		a.add(layer, c.attention(layer, j == windowAttention))
	}
	if j != recurrence && !c.parallel {
		return
	}
	if c.recurrent == nil {
		c.failToSize("its linear or state-space layers are of no known kind")
		return
	}
	a.add(layer, c.recurrent(c))
}

func (c *config) jobOf(layer int) job {
	if word := c.jobWord(layer); word != "" {
		if jobs[word] == 0 {
			c.failToSize(fmt.Sprintf("a layer of the kind %q cannot be sized", word))
		}
		return jobs[word]
	}
	switch {
	case c.recurrent != nil && !c.parallel && !c.attends(layer):
		return recurrence
	case c.hasWindow(layer):
		return windowAttention
	}
	return fullAttention
}

// jobWord is the config's own word for a layer's job, if it lists them.
func (c *config) jobWord(layer int) string {
	word := cmp.Or(c.ofLayer("layer_types", layer).Text(), c.ofLayer("layers_block_type", layer).Text())
	if word != "" || !c.oneJob {
		return word
	}
	pattern := c.at("hybrid_override_pattern").Text()
	if layer >= len(pattern) {
		c.impossible("hybrid_override_pattern")
		return ""
	}
	return pattern[layer : layer+1]
}

// attends reports whether a hybrid model's layer has attention. Each family says so in its own way.
func (c *config) attends(layer int) bool {
	if every := int(c.get("full_attention_interval")); every > 0 {
		return (layer+1)%every == 0
	}
	if period := int(c.get("attn_layer_period")); period > 0 {
		return layer%period == int(c.get("attn_layer_offset"))
	}
	return c.lists("attn_layer_indices", layer) || c.lists("full_attn_idxs", layer) ||
		c.lists("linear_attn_config.full_attn_layers", layer+1) || c.ofLayer("attn_type_list", layer).Count() == 1
}

func (c *config) window() float64 {
	if c.at("use_sliding_window").Value == false {
		return 0
	}
	return c.get("sliding_window", "attention_chunk_size")
}

func (c *config) hasWindow(layer int) bool {
	for _, name := range []string{"hybrid_layer_pattern", "no_rope_layers"} {
		if mark := c.ofLayer(name, layer); mark.Exists() {
			return mark.Count() == 1
		}
	}
	pattern := c.at("sliding_window_pattern", "_sliding_window_pattern", "global_attn_every_n_layers")
	if every := pattern.Count(); every > 0 {
		return (layer+1)%every != 0
	}
	if letters := pattern.Text(); letters != "" {
		return letters[layer%len(letters)] == 'L' // for local
	}
	return layer >= int(c.get("max_window_layers"))
}

// settleWindows drops the windows that no request can fill, and all of them if no cache grows without end,
// since capacity is counted in tokens of the caches that do.
func (a *Architecture) settleWindows() {
	for i, c := range a.caches {
		if a.MaxContext > 0 && c.window >= float64(a.MaxContext) {
			a.caches[i].window = 0
		}
	}
	if len(a.caches) == 0 || slices.ContainsFunc(a.caches, func(c cache) bool { return c.window == 0 }) {
		return
	}
	a.Doubts = append(a.Doubts, fmt.Sprintf("Every layer has a sliding window of %.0f tokens. Longer requests are "+
		"costed as if it had none, so they need less memory and time than this.", a.caches[0].window))
	for i := range a.caches {
		a.caches[i].window = 0
	}
}

// addPrunedLayer adds a layer of a Llama Nemotron, which may lack either block and has sizes of its own.
func (c *config) addPrunedLayer(a *Architecture, layer int) {
	block := c.ofLayer("block_configs", layer)
	if block.At("attention.replace_with_linear").Value == true || block.At("ffn.replace_with_linear").Value == true {
		a.add(layer, mixer{in: c.hidden * c.hidden})
	}
	if group := float64(block.At("attention.n_heads_in_group").Count()); group > 0 && group <= a.Heads {
		a.Layers += 0.5
		size := c.hidden / a.Heads
		a.add(layer, c.groupedAttention(a.Heads, a.Heads/group, size, size))
	}
	if width := block.At("ffn.ffn_mult").Number(); width > 0 && width < 1000 {
		c.addMLP(a, layer, roundUp(2*width*c.hidden/3, 256))
	}
}
