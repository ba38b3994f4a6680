package report

import (
	"context"
	"fmt"
	"math"

	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// Stats is what trace stats prints.
type Stats struct {
	Format       string     `json:"format"`
	Requests     int64      `json:"requests"`
	SpanSeconds  float64    `json:"span_seconds"`
	MeanRate     *float64   `json:"mean_rate"`
	PeakRate     *float64   `json:"peak_rate"`
	InputTokens  *int64     `json:"input_tokens"`
	OutputTokens *int64     `json:"output_tokens"`
	IdealHits    *float64   `json:"ideal_prefix_hit_ratio"`
	Spikes       spikesJSON `json:"spikes"`
	Warnings     []string   `json:"warnings"`

	spikes traces.Spikes
}

// TraceStats measures a trace. A series is summed from its rows, without drawing its requests.
func TraceStats(ctx context.Context, t *traces.Trace, rule traces.SpikeRule) (*Stats, error) {
	s := &Stats{Format: t.Format, SpanSeconds: t.Span, Warnings: append([]string{}, t.Warnings...)}
	requests, peak, isSeries := t.Stated()
	s.Requests, s.PeakRate = requests, known(peak, isSeries)
	if !isSeries {
		totals, err := t.Totals(ctx, math.Inf(1))
		if err != nil {
			return nil, err
		}
		s.Requests = totals.Requests
		input, output := t.HasLengths()
		if input {
			s.InputTokens = &totals.Input
		}
		if output {
			s.OutputTokens = &totals.Output
		}
	}
	hits, hasBlocks, err := t.IdealHitRatio()
	if err != nil {
		return nil, err
	}
	s.MeanRate, s.IdealHits = known(float64(s.Requests)/t.Span, true), known(hits, hasBlocks)
	s.spikes, err = t.Spikes(rule)
	s.Spikes = spikesOf(s.spikes)
	return s, err
}

// JSON returns the statistics as a document.
func (s *Stats) JSON() ([]byte, error) { return marshal(s) }

// Terminal returns the statistics as text.
func (s *Stats) Terminal() string {
	thousandths := math.Round(s.SpanSeconds * 1000)
	span := units.Count(math.Floor(thousandths / 1000))
	if rest := math.Mod(thousandths, 1000); rest > 0 {
		span += fmt.Sprintf(".%03.0f", rest)
	}
	if span += " s"; s.SpanSeconds >= 2*units.Minute {
		span += " (" + units.Duration(s.SpanSeconds) + ")"
	}
	rows := [][]string{{"Format", s.Format}, {"Requests", units.Count(s.Requests)}, {"Span", span}}
	if s.MeanRate != nil {
		rows = append(rows, []string{"Mean rate", units.Number(*s.MeanRate) + " a second"})
	}
	if s.PeakRate != nil {
		rows = append(rows, []string{"Peak rate", units.Number(*s.PeakRate) + " a second"})
	}
	tokens := func(total *int64) string {
		if total == nil {
			return "not in the file"
		}
		return fmt.Sprintf("%s (%s a request)", units.Count(*total), units.Number(float64(*total)/float64(s.Requests)))
	}
	rows = append(rows, []string{"Input tokens", tokens(s.InputTokens)}, []string{"Output tokens", tokens(s.OutputTokens)})
	if s.IdealHits != nil {
		rows = append(rows, []string{"Ideal prefix hit ratio", fmt.Sprintf("%.4f of input tokens", *s.IdealHits)})
	}
	var out page
	out.table("ll", append(rows, []string{"Spikes", spikes(s.spikes)}))
	out.warnings(s.Warnings)
	return out.String()
}
