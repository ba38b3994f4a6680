package plan

import (
	"context"
	"strings"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/tune"
)

// A row's remedies may take adviceWork plain requests, within these counts of runs. Most runs that miss stop early.
const (
	adviceWork             = 8e6
	fewestTries, mostTries = 5, 24
	enoughRemedies         = 2
)

// adviser tries changes on one row's case.
type adviser struct {
	row   evaluate.Case
	tries int // that are left
}

// tryRemedies returns what the plausible changes do for a row that misses the SLO. It tries each at its strongest,
// and if none will do alone, all together. It then looks for the mildest step of those that meet the SLO.
func tryRemedies(ctx context.Context, row *results.Row, c evaluate.Case) ([]results.Remedy, error) {
	if row.Reference() || row.Run.Meets(row.Workload.SLO) {
		return nil, nil
	}
	c.Full, c.Explain, c.Progress = false, nil, nil
	c = c.Held()
	a := &adviser{row: c, tries: int(min(max(c.Traffic.ReplaysIn(adviceWork), fewestTries), mostTries))}
	ladders := remediesFor(row, c)
	var tried []results.Remedy
	var met []int
	for i, l := range ladders {
		if len(met) == enoughRemedies || a.tries <= 1 {
			break
		}
		remedy, err := a.try(ctx, l.strongest())
		if err != nil {
			return nil, err
		}
		tried = append(tried, remedy)
		if remedy.MeetsSLO {
			met = append(met, i)
		}
	}
	if floors := floorRemedies(row, c); met == nil && len(floors) == 2 && a.tries > 1 {
		remedy, err := a.raiseBoth(ctx, floors[0], floors[1])
		if err != nil || remedy.MeetsSLO {
			return append(tried, remedy), err
		}
	}
	if met == nil && len(tried) > 1 {
		remedy, err := a.try(ctx, together(ladders[:len(tried)]))
		if !remedy.MeetsSLO {
			remedy.Change = "all of these"
		}
		return append(tried, remedy), err
	}
	for _, i := range met {
		if _, err := a.soften(ctx, ladders[i], &tried[i]); err != nil {
			return nil, err
		}
	}
	return tried, nil
}

// raiseBoth is for two pools that are both too small, so that neither ladder helps alone.
func (a *adviser) raiseBoth(ctx context.Context, prefill, decode ladder) (results.Remedy, error) {
	best, err := a.try(ctx, together([]ladder{prefill, decode}))
	if err != nil || !best.MeetsSLO {
		return best, err
	}
	var l ladder
	for _, step := range prefill {
		l = append(l, together([]ladder{{step}, decode}))
	}
	mildest, err := a.soften(ctx, l, &best)
	if err != nil {
		return best, err
	}
	l = nil
	for _, step := range decode {
		l = append(l, together([]ladder{{prefill[mildest]}, {step}}))
	}
	_, err = a.soften(ctx, l, &best)
	return best, err
}

// soften bisects a ladder whose strongest step meets the SLO, for as long as there are tries left.
// It returns the mildest step that was seen to.
func (a *adviser) soften(ctx context.Context, l ladder, best *results.Remedy) (int, error) {
	low, high := -1, len(l)-1
	for low+1 < high && a.tries > 0 {
		middle := (low + high + 1) / 2
		remedy, err := a.try(ctx, l[middle])
		if err != nil {
			return high, err
		}
		if remedy.MeetsSLO {
			high, *best = middle, remedy
		} else {
			low = middle
		}
	}
	return high, nil
}

func (a *adviser) try(ctx context.Context, ch change) (results.Remedy, error) {
	a.tries--
	c := a.row
	ch.apply(&c)
	o, err := c.Try(ctx, c.Traffic.Goal(), tune.NoBound)
	remedy := results.Remedy{Change: ch.words, MeetsSLO: o.Meets}
	if err != nil || o.Run == nil {
		return remedy, err
	}
	bill, _, err := c.Bill(ctx, o.Run, 0)
	remedy.Outcome = results.OutcomeOf(o.Run, bill.Annual)
	return remedy, err
}

// together is the strongest step of every ladder at once.
func together(ladders []ladder) change {
	var words []string
	for _, l := range ladders {
		words = append(words, l.strongest().words)
	}
	return change{words: strings.Join(words, " and "), apply: func(c *evaluate.Case) {
		for _, l := range ladders {
			l.strongest().apply(c)
		}
	}}
}
