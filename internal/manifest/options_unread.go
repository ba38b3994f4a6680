package manifest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// unreadOptions are the flags of vLLM, SGLang and TensorRT-LLM that change a replica's memory or speed in ways that
// only a profile can hold. Each has the values that leave the engine as it is by default.
var unreadOptions = []struct {
	name     string
	defaults []string
}{
	{"gpu-memory-utilization", []string{"0.9", "0.92"}}, // in older and newer versions
	{"mem-fraction-static", nil},
	{"kv-cache-free-gpu-memory-fraction", []string{"0.9"}},
	{"free-gpu-memory-fraction", []string{"0.9"}},
	{"kv-cache-memory-bytes", nil},
	{"num-gpu-blocks-override", nil},
	{"kv-cache-dtype", []string{"auto"}},
	{"quantization", nil},
	{"cpu-offload-gb", []string{"0"}},
	{"enforce-eager", []string{"false"}},
	{"disable-cuda-graph", []string{"false"}},
	{"enable-chunked-prefill", []string{"true"}},
	{"enable-expert-parallel", []string{"false"}},
	{"enable-lora", []string{"false"}},
	{"speculative-config", nil},
	{"speculative-algorithm", nil},
}

// warnOfUnreadOptions names the engine's settings that could move a plan, and that the plan does not follow.
func (r *reader) warnOfUnreadOptions(o engineOptions) {
	for _, name := range []string{"config", "extra-llm-api-options"} {
		if file := o[name]; file.exists() {
			r.warn(file, diag.ManifestReadAs, "The engine's settings in %.60s are not read.", file.text())
		}
	}
	var first node
	var names []string
	for _, unread := range unreadOptions {
		option := o[unread.name]
		if !option.exists() || slices.Contains(unread.defaults, plainValue(option.text())) {
			continue
		}
		if names == nil {
			first = option
		}
		names = append(names, option.name)
	}
	if names != nil {
		r.warn(first, diag.ManifestReadAs, "These settings change the engine's memory or speed, and are not read: "+
			"%s. Check that the profile was made with the same.", strings.Join(names, ", "))
	}
}

// plainValue gives 0.90 and 0.9, or True and true, one spelling.
func plainValue(text string) string {
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strings.ToLower(text)
}
