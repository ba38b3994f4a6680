package results

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/surgeplan/surgeplan/internal/units"
)

// Shape is one way to build a replica of a model.
type Shape struct {
	Engine    string  `json:"engine"`
	GPU       string  `json:"gpu"`
	GPUs      int     `json:"gpus"`
	Precision string  `json:"precision"`
	KVBits    float64 `json:"kv_bits"`
	// Split is for prefill and decode on separate replicas. GPU and GPUs are then those of a decode replica.
	Split       bool   `json:"split"`
	PrefillGPU  string `json:"prefill_gpu,omitempty"`
	PrefillGPUs int    `json:"prefill_gpus,omitempty"`
	// These mark what is narrower than in the checkpoint, and so may change the answers.
	LowerWeights bool `json:"lower_precision"`
	LowerCache   bool `json:"lower_kv_precision"`
}

// Lower reports a shape whose answers may be worse than the checkpoint's.
func (s Shape) Lower() bool { return s.LowerWeights || s.LowerCache }

// Hardware reads as "2 x H200". A split shape has its prefill replica first, as in "1+2 x H200" or "1xH100+2xH200".
func (s Shape) Hardware() string {
	switch {
	case s.Split && s.PrefillGPU == s.GPU:
		return fmt.Sprint(s.PrefillGPUs, "+", hardware(s.GPUs, s.GPU))
	case s.Split:
		return strings.ReplaceAll(hardware(s.PrefillGPUs, s.PrefillGPU)+"+"+hardware(s.GPUs, s.GPU), " ", "")
	}
	return hardware(s.GPUs, s.GPU)
}

func hardware(gpus int, gpu string) string { return fmt.Sprintf("%d x %s", gpus, strings.ToUpper(gpu)) }

// Formats names the precision of the weights, and that of the cache unless it has the usual 16 bits.
func (s Shape) Formats() string {
	if s.KVBits == 16 {
		return s.Precision
	}
	return fmt.Sprintf("%s with %s-bit KV", s.Precision, units.Plain(s.KVBits))
}

// Label names a shape in a sentence.
func (s Shape) Label() string {
	if s.Split {
		return fmt.Sprintf("%s with prefill on %s and decode on %s in %s",
			s.Engine, hardware(s.PrefillGPUs, s.PrefillGPU), hardware(s.GPUs, s.GPU), s.Formats())
	}
	return s.Engine + " on " + s.Hardware() + " in " + s.Formats()
}

// Layout is how a replica's GPUs share a mixture of experts. With ones, it has tensor parallelism alone.
type Layout struct {
	ExpertParallel int `json:"expert_parallel"`
	DataParallel   int `json:"data_parallel"`
}

// Rejection is a shape that is not ranked.
type Rejection struct {
	Shape
	Reason Reason `json:"reason"`
	Why    string `json:"why"`
}

// Reason is the kind of a Rejection.
type Reason string

// The reasons, in the order in which a search finds them.
const (
	Unsupported Reason = "unsupported" // the engine does not run on the GPU, or not in that precision
	DoesNotFit  Reason = "fit"         // the weights are too large, or cannot be divided among the GPUs
	TooShort    Reason = "context"     // too many requests are longer than a replica can hold
	TooSlow     Reason = "latency"     // too many requests miss the SLO even on an idle replica
	TooCostly   Reason = "cost"        // it was not worth tuning
)

// Command is a program's arguments, in groups that belong on one line, such as a flag and its value.
type Command [][]string

// Groups returns each group as a POSIX shell must be given it.
func (c Command) Groups() (quoted []string) {
	for _, group := range c {
		quoted = append(quoted, shellescape.QuoteCommand(group))
	}
	return quoted
}

// String writes the command on one line.
func (c Command) String() string { return strings.Join(c.Groups(), " ") }
