package predict

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
)

// keys is a JSON object.
type keys map[string]any

func (k keys) node() jsonfile.Node { return jsonfile.Node{Value: map[string]any(k)} }

func keysOf(n jsonfile.Node) keys {
	object, _ := n.Value.(map[string]any)
	return object
}

func (k keys) names() []string { return slices.Sorted(maps.Keys(k)) }

// mostOfAnySize is far above any real width or count.
const mostOfAnySize = 1e7

// config is a language model's keys, over its type's defaults. It keeps the first fault that it meets.
type config struct {
	modelType
	keys   keys
	hidden float64
	asked  map[string]bool
	code   diag.Code
	fault  string

	needsMeasuring bool // no change to the file would mend the fault
}

func (c *config) fail(code diag.Code, fault string) {
	if c.fault == "" {
		c.code, c.fault = code, fault
	}
}

// failToSize is for layers that the file describes rightly, and that cannot be sized.
func (c *config) failToSize(fault string) {
	if c.fault == "" {
		c.code, c.fault, c.needsMeasuring = diag.UnknownModel, fault, true
	}
}

// errorAt returns the fault as an error.
func (c *config) errorAt(at diag.Position) error {
	if c.needsMeasuring {
		return at.Errorf(c.code, "%s; %s", c.fault, diag.Either(
			"measure it with `surgeplan calibrate`, or fit its benchmark results", "its speed must be measured"))
	}
	return at.Errorf(c.code, "%s", c.fault)
}

// at is the first of some keys that has a value.
func (c *config) at(names ...string) jsonfile.Node {
	for _, name := range names {
		c.asked[name] = true
	}
	return c.keys.node().At(names...)
}

func (c *config) is(name string) bool { return c.at(name).Value == true }

// get is a size that may be left out, and is then zero. Some configs repeat it for each layer.
func (c *config) get(names ...string) float64 {
	n := c.at(names...)
	differs := func(item jsonfile.Node) bool { return item.Number() != n.Item(0).Number() }
	if items := n.Items(); len(items) > 0 && !slices.ContainsFunc(items, differs) {
		n = items[0]
	}
	_, isText := n.Value.(string)
	if x := n.Number(); x < 0 || x > mostOfAnySize || isText && x == 0 && n.Text() != "auto" {
		c.impossible(names[0])
		return 0
	}
	return float64(n.Count())
}

// need is a size that must be there.
func (c *config) need(names ...string) float64 {
	size := c.get(names...)
	if size < 1 {
		c.impossible(names[0])
	}
	return max(size, 1)
}

func (c *config) impossible(name string) {
	c.fail(diag.BadModelConfig, name+" is missing or impossible; give the config.json of a decoder-only transformer")
}

// lists reports whether a key's list holds a number.
func (c *config) lists(name string, number int) bool {
	return slices.ContainsFunc(c.at(name).Items(), func(n jsonfile.Node) bool { return n.Count() == number })
}

// ofLayer is a layer's item in a list that has one for each, if there is such a list.
func (c *config) ofLayer(name string, layer int) jsonfile.Node {
	list := c.at(name)
	if items, _ := list.Value.([]any); len(items) > 0 && layer >= len(items) {
		c.fail(diag.BadModelConfig, name+" is shorter than num_hidden_layers; give it an item for each layer")
	}
	return list.Item(layer)
}

var (
	structural = regexp.MustCompile(`expert|moe|mamba|ssm|state_size|linear|hybrid|conv|recurrent|compress|sparse|` +
		`lora|latent|kv_|window|cross_att|encoder_(layers|decoder)|_types?$|pattern|block_config|attn_config|group_num`)
	harmless = regexp.MustCompile(`^(model|position_embedding|rope|problem)_type$|` +
		`norm|loss|dropout|router|bias$|theta$`)
)

// unexplained lists the keys that speak of the layers' structure, and that nothing has read.
func (c *config) unexplained() string {
	return strings.Join(slices.DeleteFunc(c.keys.names(), func(name string) bool {
		value := c.keys[name]
		off := value == nil || value == false || value == 0.0
		return off || c.asked[name] || !structural.MatchString(name) || harmless.MatchString(name)
	}), ", ")
}
