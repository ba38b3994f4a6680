package aibrix

import (
	"slices"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// fleet has replicas that are ready at once.
type fleet struct {
	replicas int
	mean     float64
}

func (f fleet) Replicas() autoscale.Replicas {
	return autoscale.Replicas{Asked: f.replicas, Ready: f.replicas}
}

func (f fleet) Read(autoscale.Source) float64 { return f.mean }

// Each case is worked from the controller's rules, for a target of 10 and at first 4 replicas.
func TestTheLawsOnWorkedCases(t *testing.T) {
	unaveraged := func(a *Autoscaler) { a.StableWindow, a.PanicWindow = 1, 1 }
	for name, c := range map[string]struct {
		algorithm Algorithm
		change    func(*Autoscaler)
		means     []float64
		want      []int
	}{
		"APA tolerates a tenth":        {APA, unaveraged, []float64{10.9, 9.1, 11.5}, []int{4, 4, 5}},
		"APA at most doubles":          {APA, unaveraged, []float64{50, 50, 50}, []int{8, 16, 20}},
		"APA halves without delay":     {APA, unaveraged, []float64{0, 0, 0}, []int{2, 1, 1}},
		"APA at one and a half times":  {APA, unaveraged, []float64{15}, []int{6}},
		"KPA at one and a half times":  {KPA, unaveraged, []float64{15}, []int{2}},
		"APA averages":                 {APA, func(*Autoscaler) {}, []float64{10, 20, 0}, []int{4, 6, 6}},
		"a scale-down goes to the low": {APA, unaveraged, []float64{5, 20, 20, 8}, []int{2, 4, 8, 2}},
		"KPA ignores the fleet's size": {KPA, unaveraged, []float64{30, 30, 10, 65}, []int{3, 3, 3, 6}},
		// The means are 10, 10, 10 and 22.5, and the last burst of 60 is over twice that.
		"KPA panics": {KPA, func(a *Autoscaler) { a.PanicWindow = 1 }, []float64{10, 10, 10, 60}, []int{4, 4, 4, 6}},
	} {
		a := Default()
		a.Algorithm, a.Min, a.Max = c.algorithm, 1, 20
		a.Metrics = []autoscale.Metric{{Target: 10}}
		c.change(&a)
		s, f := testkit.Must(a.Start()), fleet{replicas: 4}
		now := s.Decide(0, f).Wake
		var got []int
		for _, f.mean = range c.means {
			d := s.Decide(now, f)
			f.replicas, now = d.Replicas, d.Wake
			got = append(got, d.Replicas)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
