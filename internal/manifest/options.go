package manifest

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// engineOptions is an engine's flags by their names, with hyphens and without the leading ones.
// A flag such as --no-x is x with the value false.
type engineOptions map[string]node

var (
	shellComment = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	// variableUse matches $N, $(N), ${N} and ${N:-DEFAULT}.
	variableUse = regexp.MustCompile(`\$[({]?(\w+)(?::?[-=]([^}\s]*)\}|[)}]?)`)
	// variableOptions is the flag that each of NIM's and TGI's variables stands for.
	variableOptions = map[string]string{
		"NIM_MAX_MODEL_LEN": "max-model-len", "NIM_MAX_NUM_SEQS": "max-num-seqs",
		"NIM_MAX_BATCH_SIZE": "max-batch-size", "MAX_TOTAL_TOKENS": "max-total-tokens",
		"MAX_BATCH_PREFILL_TOKENS": "max-batch-prefill-tokens", "NIM_KVCACHE_PERCENT": "gpu-memory-utilization",
	}
)

// readOptions finds the flags in some arguments, which may be lists or the text of a shell script. The last wins.
func readOptions(variables map[string]node, arguments ...node) engineOptions {
	options := engineOptions{}
	for variable, option := range variableOptions {
		options[option] = variables[variable]
	}
	flag := ""
	for _, argument := range arguments {
		for _, item := range append(argument.items(), argument) {
			for _, word := range shellWords(item.or("").Value, variables) {
				if word[0] == '-' && wholeNumber(word[1:]) == 0 {
					flag = strings.ReplaceAll(strings.TrimLeft(word, "-"), "_", "-")
					name, isOff := strings.CutPrefix(flag, "no-")
					options[name] = node{name: "--" + flag, line: item.line}.or(strconv.FormatBool(!isOff))
				} else if flag != "" {
					options[flag] = node{name: "--" + flag, line: item.line}.or(word)
					flag = ""
				}
			}
		}
	}
	return options
}

// shellWords splits a command, with the values of the variables that are known.
func shellWords(script string, variables map[string]node) []string {
	expand := func(use string) string {
		found := variableUse.FindStringSubmatch(use)
		return variables[found[1]].or(cmp.Or(found[2], use)).text()
	}
	text := variableUse.ReplaceAllStringFunc(shellComment.ReplaceAllString(script, ""), expand)
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'\=;`, r) })
}

// count returns the first of some options that is one. It warns of any whose value the file does not hold.
func (r *reader) count(o engineOptions, names ...string) fact {
	for _, name := range names {
		option := o[name]
		if found := factAt(option); found.value > 0 {
			return found
		}
		if strings.ContainsAny(option.text(), "${") {
			r.warn(option, diag.ManifestReadAs, "Its %s is not read, since the file gives no value for %.40s.",
				option.name, option.text())
		}
	}
	return fact{}
}

// readEngineOptions reads the limits of vLLM, SGLang, TensorRT-LLM, NIM, TGI and llama.cpp.
func (r *reader) readEngineOptions(o engineOptions) {
	w := &r.Workload
	// Each rank of data parallelism has its own GPUs and limits, except that SGLang's DP attention divides them.
	ranks := max(1, r.count(o, "data-parallel-size", "dp", "dp-size").value)
	if o["enable-dp-attention"].exists() {
		ranks = 1
	}
	w.sequences = r.count(o, "max-num-seqs", "max-running-requests", "max-batch-size", "parallel", "np")
	w.sequences.value *= ranks
	w.batchTokens = r.count(o,
		"max-num-batched-tokens", "chunked-prefill-size", "max-num-tokens", "max-batch-prefill-tokens")
	w.batchTokens.value *= ranks
	w.context = r.count(o, "max-model-len", "context-length", "max-seq-len", "max-total-tokens")
	if option := o["disable-radix-cache"]; option.exists() {
		w.noPrefixCache = fact{value: 1, line: option.line, name: option.name}
	}
	if option := o["enable-prefix-caching"]; strings.EqualFold(option.text(), "false") {
		w.noPrefixCache = fact{value: 1, line: option.line, name: option.name}
	}
	r.warnOfUnreadOptions(o)
	if w.gpus.value == 0 {
		w.gpus = r.count(o, "tensor-parallel-size", "tp", "tp-size")
		w.gpus.value *= ranks * max(1, r.count(o, "pipeline-parallel-size", "pp", "pp-size").value)
	}
}

// wholeNumber reads a count such as 4, 32k or 32K, as vLLM does. It is zero for anything else, such as a placeholder.
func wholeNumber(text string) int {
	const most = 1e9
	digits := strings.TrimRight(text, "kK")
	x, err := strconv.ParseFloat(digits, 64)
	x *= map[string]float64{"": 1, "k": 1000, "K": 1024}[text[len(digits):]]
	if err != nil || !(x > 0 && x <= most) || x != math.Trunc(x) {
		return 0
	}
	return int(x)
}
