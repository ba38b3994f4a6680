package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/measure/live"
	"github.com/surgeplan/surgeplan/internal/units"
)

// These are round figures. Prompts are short, so that prefill hardly touches the steps that are timed.
const (
	mostSchemaClients = 16
	schemaInput       = 16
	mostSchemaOutput  = 64
	leastSchemaOutput = 8
	leastPairs        = 3
)

// schemaBudget is the time for measureConstrained, which comes on top of the curves'.
func (o Options) schemaBudget() time.Duration {
	if o.Schema == nil {
		return 0
	}
	return o.Budget / 4
}

// overheads is the milliseconds that a schema added to a step, each time that one batch was tried.
type overheads struct {
	clients     int
	ms, batches []float64
}

// measureConstrained times the same batches with the schema and without, in turn, so that a drift cancels.
// One request alone and a batch tell the cost of a step from that of each request.
func (p *prober) measureConstrained(parent context.Context) {
	ctx, cancel := context.WithTimeout(parent, p.schemaBudget())
	defer cancel()
	levels := []*overheads{{clients: 1}, {clients: p.schemaClients()}}
	err := p.timePair(ctx, &overheads{clients: 1}) // not counted, since it compiles the grammar
	for i := 0; err == nil; i++ {
		err = p.timePair(ctx, levels[i%2])
	}
	if parent.Err() != nil {
		return
	}
	alone, batch := levels[0], levels[1]
	if len(batch.ms) < leastPairs {
		p.warn("The overhead of the JSON schema was not measured: %v.", err)
		return
	}
	cost := fitOverhead(alone, batch)
	p.save(benchfile.Entry{Constrained: &cost})
	p.Say("The JSON schema adds %s ms to a step of 1 request, and %s ms to one of %d",
		units.Number(median(alone.ms)), units.Number(median(batch.ms)), batch.clients)
	if noise := 2 * stat.StdDev(batch.ms, nil) / math.Sqrt(float64(len(batch.ms))); median(batch.ms) < noise {
		p.warn("The overhead of the JSON schema is within the noise of its measurement, which is %s ms a step.",
			units.Number(noise))
	}
}

func (p *prober) schemaOutput() int {
	return max(min(p.journal.Server.Output, mostSchemaOutput), 2*leastSchemaOutput)
}

// schemaClients returns the largest batch that the curves tried and that leaves time for enough pairs, and to spare.
func (p *prober) schemaClients() int {
	const batchesInBudget = 6 * leastPairs
	s := p.journal.Server
	limit := min(mostSchemaClients, p.maxClients, cmp.Or(s.MaxSequences, mostSchemaClients))
	most := min(2, max(limit, 1))
	for _, r := range p.fitted() {
		takes := units.ToDuration(r.Point().EndToEndMS(float64(p.schemaOutput())) / 1000)
		if r.Concurrency <= limit && batchesInBudget*takes <= p.schemaBudget() {
			most = max(most, r.Concurrency)
		}
	}
	return most
}

// fitOverhead returns the line through two batches' overheads, with neither of its parts below zero.
func fitOverhead(alone, batch *overheads) benchfile.Constrained {
	one, many, size := max(median(alone.ms), 0), max(median(batch.ms), 0), median(batch.batches)
	each := 0.0
	if size >= 1.5 {
		each = min(max((many-one)/(size-1), 0), many/size)
	}
	perStep := max(many-each*size, 0)
	return benchfile.Constrained{PerStepMS: math.Round(perStep*1e4) / 1e4, PerSequenceMS: math.Round(each*1e4) / 1e4}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// timePair sends a batch with the schema, and then one of the same lengths without it.
func (p *prober) timePair(ctx context.Context, o *overheads) error {
	requests := make([]live.Request, o.clients)
	for i := range requests {
		requests[i] = live.Request{Output: p.schemaOutput(), Schema: p.Schema}
	}
	constrained, err := p.sendTogether(ctx, requests)
	if err != nil {
		return err
	}
	outputs := 0
	for i, r := range constrained {
		if !startsJSON(r.Text) {
			return fmt.Errorf("the server's answer is not JSON (%q), so it may ignore the schema; try --api chat, "+
				"and turn off any reasoning with --extra-body", p.Quote(r.Text[:min(len(r.Text), 40)]))
		}
		requests[i] = live.Request{Output: max(r.Output, 2)}
		outputs += r.Output
	}
	if outputs < leastSchemaOutput*o.clients {
		return errors.New("its answers are too short to time; give one that needs more, as with minItems")
	}
	free, err := p.sendTogether(ctx, requests)
	if err != nil {
		return err
	}
	o.ms = append(o.ms, stepMS(constrained)-stepMS(free))
	o.batches = append(o.batches, meanBatch(constrained))
	return nil
}

func (p *prober) sendTogether(ctx context.Context, requests []live.Request) ([]live.Reply, error) {
	if p.maxClients == 0 || !p.spend(len(requests)*(schemaInput+mostSchemaOutput)) {
		return nil, fmt.Errorf("%w; raise --max-tokens", errTokenCap)
	}
	replies := make([]live.Reply, len(requests))
	var group sync.WaitGroup
	for i, r := range requests {
		r.Turns = []string{p.Prompt("", schemaInput) + " Answer in JSON, at length."}
		group.Go(func() { replies[i] = p.Send(ctx, r) })
	}
	group.Wait()
	if ctx.Err() != nil {
		return nil, errors.New("the time ran out; raise --budget")
	}
	for _, r := range replies {
		if err := r.Err(); err != nil {
			return nil, err
		}
	}
	return replies, nil
}

// startsJSON reports whether a text is JSON as far as it goes. Most answers are cut short by their length.
func startsJSON(text string) bool {
	err := json.NewDecoder(strings.NewReader(text)).Decode(new(any))
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// stepMS returns the mean time of the tokens after each reply's first.
func stepMS(replies []live.Reply) float64 {
	var ms, tokens float64
	for _, r := range replies {
		ms += milliseconds(r.Last.Sub(r.First))
		tokens += float64(r.Output - 1)
	}
	return ms / tokens
}

// meanBatch returns the mean batch that a token was decoded in, among requests that start together.
func meanBatch(replies []live.Reply) float64 {
	var together, tokens int
	for _, r := range replies {
		tokens += r.Output - 1
		for _, other := range replies {
			together += min(r.Output, other.Output) - 1
		}
	}
	return float64(together) / float64(tokens)
}
