package units

import "testing"

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]float64{"50ms": 0.05, "1h30m": 5400, "7 Days": 604_800, "0": 0, ".5s": 0.5} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "5", "-1s", "5 GB", "1h30", "NaN", "9999w"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestWriting(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(0.85), "850 ms"}, {Duration(62), "62 s"}, {Duration(1680), "28 min"}, {Duration(11_899), "3.3 h"},
		{Count(-1_234_567), "-1,234,567"}, {Count(999), "999"}, {Share(0.0412), "4.1%"}, {Share(0.9996), "99.96%"},
		{Share(2.457), "246%"},
		{Attained(0.989999), "98.99%"}, {Attained(0.99), "99.00%"}, {Percent(0.999), "99.9%"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
