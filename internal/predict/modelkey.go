package predict

import (
	"regexp"
	"strings"
)

var (
	// packaging starts at the first word that says how the weights are stored. What follows it says more of the same,
	// as in FP8-dynamic or Q4_K_M.gguf.
	packaging = regexp.MustCompile(
		`[-_.:]((nv|mx)?fp\d+|bf16|f16|int[48]|i?q\d|w\d+a\d+|[48]bit|awq|gptq|gguf|bnb|quantized|hf)([-_.:].*)?$`)
	tuning      = regexp.MustCompile(`[-_:](it|latest)$`)
	decimalMark = regexp.MustCompile(`(\d)_(\d)`)
	nameToken   = regexp.MustCompile(`[\pL]+|\d+(\.\d+)?`)
)

// ModelKey is equal for the spellings and precisions of one model, such as llama3.1:8b and
// nvidia/Llama-3.1-8B-Instruct-FP8. It is empty for an empty name.
func ModelKey(name string) string {
	name = strings.TrimRight(strings.ToLower(name), "/")
	name = name[strings.LastIndex(name, "/")+1:]
	if at := packaging.FindStringSubmatchIndex(name); at != nil && !namesMore(name[at[0]:]) {
		name = name[:at[0]]
	}
	name = decimalMark.ReplaceAllString(tuning.ReplaceAllString(name, ""), "$1.$2")
	return strings.Join(nameToken.FindAllString(Family(name), -1), "-")
}

var laterSize = regexp.MustCompile(`[-_:]\d+(\.\d+)?b([-_.:]|$)`)

// namesMore reports whether the end of a name holds a size, and so is more than packaging.
func namesMore(end string) bool { return laterSize.MatchString(end) }
