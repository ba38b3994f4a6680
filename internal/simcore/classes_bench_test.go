package simcore_test

import (
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/labels"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/traces"
)

// BenchmarkSharing reports each way of sharing a pool as a multiple of a plain replay of the same requests.
func BenchmarkSharing(b *testing.B) {
	classes, flow := classesOf(1, 0), simcore.DefaultFlowControl()
	flow.Mode = simcore.Hold
	trace := inClasses(classes, func(int) (traces.Shape, traces.Options) {
		return traces.Shape{Duration: 20_000, Rate: 5}, traces.Options{
			Input: traces.Lengths{Mean: 1000, SD: 500}, Output: traces.Lengths{Mean: 200, SD: 100},
			Labels: labels.Rule{Adapters: labels.Adapters{Count: 20, Skew: 1}},
		}
	})
	lora := serving.LoRA{Slots: 16, Load: 0.02}
	ways := map[string]func(*simcore.Config){
		"plain":         func(*simcore.Config) {},
		"classes":       func(c *simcore.Config) { c.Classes, c.Features.Priority = classes, true },
		"flow-control":  func(c *simcore.Config) { c.Classes, c.Features.Priority, c.Gateway.Flow = classes, true, flow },
		"lora":          func(c *simcore.Config) { c.Features.LoRA = lora },
		"lora-affinity": func(c *simcore.Config) { c.Features.LoRA, c.Router = lora, simcore.LoRAAffinity },
	}
	requestsOf(trace) // so that no way pays for drawing them
	seconds := map[string]float64{}
	for b.Loop() {
		for name, use := range ways {
			c := chatFleet(simcore.Static{8})
			c.Initial = 8
			use(&c)
			began := time.Now()
			replay(c, trace)
			seconds[name] += time.Since(began).Seconds()
		}
	}
	for name := range ways {
		b.ReportMetric(seconds[name]/seconds["plain"], "x-"+name)
	}
}
