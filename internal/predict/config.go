package predict

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
)

const mostLayers = 1000

var dtypes = map[string]string{"bfloat16": "bf16", "float16": "fp16"}

// ReadConfig reads a Hugging Face config.json, or the one in a folder, with any quantization file beside it.
// It returns the model's name too, if the file has it. An architecture that cannot be sized is a diag.UnknownModel.
func ReadConfig(path string) (a Architecture, name string, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "config.json")
	}
	top, err := readObject(path)
	if err != nil {
		return a, "", err
	}
	name = top.At("_name_or_path").Text()
	a, fault := readModel(top.Node)
	if fault != nil {
		return Architecture{}, name, fault.errorAt(diag.At(path, top.Line))
	}
	a.Precision = dtypes[top.At("torch_dtype", "dtype", "text_config.torch_dtype", "text_config.dtype").Text()]
	quantization := top.At("quantization_config", "text_config.quantization_config", "compression_config")
	beside, err := quantizationBeside(path)
	if !quantization.Exists() {
		quantization = beside
	}
	a.quantize(quantization)
	if top.At("expert_dtype").Text() == "fp4" && a.Precision == "fp8" { // DeepSeek-V4 says this apart from the rest
		a.setPrecision("experts", "mxfp4")
		a.Precision = a.commonestQuantization()
	}
	a.KVBits = cmp.Or(cacheBits(quantization), cacheBits(beside), a.builtKVBits)
	return a, name, err
}

func readObject(path string) (jsonfile.Record, error) {
	records, err := jsonfile.Read(path)
	if err != nil {
		return jsonfile.Record{}, err
	}
	if len(records) != 1 {
		return jsonfile.Record{}, diag.At(path, 1).Errorf(diag.BadModelConfig,
			"this is not one JSON object; give the model's own file")
	}
	return records[0], nil
}

// quantizationBeside reads the file that ModelOpt, AutoGPTQ or AutoAWQ leaves next to a config.json.
func quantizationBeside(path string) (jsonfile.Node, error) {
	stem, isConfig := strings.CutSuffix(path, "config.json")
	for _, name := range []string{"hf_quant_config.json", "quantize_config.json", "quant_config.json"} {
		if _, err := os.Stat(stem + name); err == nil && isConfig {
			file, err := readObject(stem + name)
			if nested := file.At("quantization"); nested.Exists() {
				return nested, err
			}
			return file.Node, err
		}
	}
	return jsonfile.Node{}, nil
}

// readModel sizes the model of a config. If it cannot, it returns the config, which has the fault.
func readModel(top jsonfile.Node) (Architecture, *config) {
	text := top
	if nested := top.At("text_config", "language_config", "llm_config"); nested.Exists() {
		text = nested
	}
	typeName := cmp.Or(text.At("model_type").Text(), top.At("model_type").Text())
	t, knownType := modelTypes[strings.TrimSuffix(typeName, "_text")]
	c := &config{modelType: t, keys: keys{}.with(t.defaults).with(keysOf(text)), asked: map[string]bool{}}
	if tie := top.At("tie_word_embeddings"); tie.Exists() && !text.At("tie_word_embeddings").Exists() {
		c.keys["tie_word_embeddings"] = tie.Value
	}
	a := c.architecture()
	a.lookups += imageEncoder(top.At("vision_config"))
	if !knownType {
		c.doubtType(&a, typeName)
	}
	if c.fault != "" {
		return a, c
	}
	return a, nil
}

var gatedActivation = regexp.MustCompile(`silu|swish|glu`)

// doubtType refuses a model of an unknown type whose keys show layers that were not understood, and flags any other.
func (c *config) doubtType(a *Architecture, typeName string) {
	subject := fmt.Sprintf("model_type %q is not a known architecture", typeName)
	if typeName == "" {
		subject = "config has no model_type, so its architecture is not known"
	}
	strange := c.unexplained()
	// Ungated layers, and encoders, have other activations.
	if act := c.at("hidden_act", "activation_function").Text(); act != "" && !gatedActivation.MatchString(act) {
		strange = cmp.Or(strange, fmt.Sprintf("its %q layers", act))
	}
	if strange != "" {
		c.code, c.needsMeasuring = diag.UnknownModel, true
		c.fault = fmt.Sprintf("the %s, and it cannot be sized without understanding %s", subject, strange)
	}
	if c.code == diag.BadModelConfig && typeName != "" {
		c.code, c.fault = diag.UnknownModel, fmt.Sprintf("the %s, and %s", subject, c.fault)
	}
	a.Doubts = append(a.Doubts, fmt.Sprintf("The %s. It is assumed to have ordinary attention and gated "+
		"feed-forward layers, so check the count of parameters against the model's card.", subject))
}

func (c *config) architecture() Architecture {
	layers := c.layerCount()
	c.hidden = c.need("hidden_size", "n_embd", "n_embed")
	a := Architecture{
		Hidden:     c.hidden,
		Heads:      c.need("num_attention_heads", "n_head"),
		Vocabulary: c.need("vocab_size"),
		MaxContext: c.at("max_position_embeddings", "n_positions", "model_max_length").Count(),

		builtKVBits: c.kvBits,
	}
	if a.Experts = c.get("num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts"); a.Experts > 1 {
		a.ActiveExperts = c.need("num_experts_per_tok", "experts_per_token", "num_experts_per_token",
			"top_k_experts", "moe_k", "moe_top_k", "moe_topk")
	}
	if a.ActiveExperts > a.Experts || c.get("first_k_dense_replace") > float64(layers) {
		c.fail(diag.BadModelConfig,
			"it uses more experts or dense layers than it has; fix num_experts_per_tok or first_k_dense_replace")
	}
	if !c.is("tie_word_embeddings") {
		a.lookups = a.Vocabulary * a.Hidden
	}
	// Gemma's small models look up a further embedding for each layer.
	a.lookups += float64(layers) * c.get("hidden_size_per_layer_input") * c.get("vocab_size_per_layer_input")
	for layer := range layers {
		c.addLayer(&a, layer)
	}
	if len(a.caches) == 0 {
		c.failToSize("no layer has attention, so there is no KV cache to size")
	}
	a.settleWindows()
	if i := slices.IndexFunc(a.caches, func(c cache) bool { return c.chosen > 0 }); i >= 0 {
		a.Doubts = append(a.Doubts, fmt.Sprintf("The model's sparse attention reads only %.0f tokens, and is costed "+
			"as if it always had that many, so shorter requests are faster than this.", a.caches[i].chosen))
	}
	return a
}

func (c *config) layerCount() int {
	count := float64(len(c.at("layers_block_type").Items()))
	if count == 0 {
		count = c.need("num_hidden_layers", "n_layer")
	}
	if count > mostLayers {
		c.impossible("num_hidden_layers")
		return 0
	}
	return int(count)
}

// imageEncoder is about how many weights a vision transformer has.
func imageEncoder(vision jsonfile.Node) float64 {
	size := func(names ...string) float64 { return min(float64(vision.At(names...).Count()), mostOfAnySize) }
	hidden := size("embed_dim", "hidden_size", "vt_hidden_size", "width")
	inner := cmp.Or(size("intermediate_size", "vt_intermediate_size"), 4*hidden)
	return size("num_hidden_layers", "depth", "vt_num_hidden_layers", "layers") * hidden * (4*hidden + 2*inner)
}
