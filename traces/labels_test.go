package traces

import (
	"fmt"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/labels"
)

func TestLabelsSurviveEveryReshaping(t *testing.T) {
	rule := labels.Rule{Class: 3, Priority: -2, Adapters: labels.Adapters{Count: 20}}
	o := Options{Input: Lengths{Mean: 100}, Output: Lengths{Mean: 10}, Sessions: Sessions{Turns: 4, Think: 5}, Labels: rule}
	series := testkit.Must(Generate(Shape{Duration: 600, Rate: 2}, o))
	text := "timestamp\n"
	for i := range 300 {
		text += fmt.Sprintln(float64(i) * 1.0137)
	}
	o.Scale, o.Stretch, o.Repeat = 2.5, 2, 2
	log := testkit.Must(Open(testkit.Write(t, "log.csv", text), o))
	o.Scale = 0.5
	outline, _ := Mix(series, series).Outline(15, 0.5)
	for name, trace := range map[string]*Trace{
		"a series": series, "a scaled, stretched and repeated log": log, "a thinned log": testkit.Must(log.Reshape(o)),
		"a thinned mix": outline.Thinned, "longer outputs": series.WithOutputs(2),
		"a cut of series": testkit.Must(Mix(series, series).Between(100, 500)),
		"a cut of both":   testkit.Must(Mix(series, log).Between(100, 500)),
	} {
		ofSession, seen := map[uint64]uint16{}, map[uint16]bool{}
		err := trace.each(func(r Request) error {
			if first, known := ofSession[r.Session]; r.Class != 3 || r.Priority != -2 || known && first != r.Adapter {
				t.Fatalf("%s has %+v, whose session began with adapter %d", name, r, first)
			}
			ofSession[r.Session], seen[r.Adapter] = r.Adapter, true
			return nil
		})
		if err != nil || len(seen) < 15 || seen[0] {
			t.Errorf("%s has the adapters %v, and the error %v", name, seen, err)
		}
	}
}

func TestAConversationThatOnlyItsBlocksShowKeepsItsAdapter(t *testing.T) {
	common := map[uint64]bool{1: true}
	turn := func(keys ...uint64) uint64 {
		var r Request
		for _, key := range keys {
			r.Blocks = append(r.Blocks, Block{Key: key, Tokens: 1})
		}
		return conversationOf(&r, common)
	}
	if turn(1, 5) == 0 || turn(1, 5) != turn(1, 5, 6) || turn(1, 5) == turn(1, 7) || turn(1) != 0 {
		t.Error("a conversation is not told by its first block after the system prompt")
	}
}
