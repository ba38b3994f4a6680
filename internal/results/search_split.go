package results

import (
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/model"
)

// Pool is the prefill or the decode replica of a split deployment.
type Pool struct {
	Role string `json:"role"`
	Shape
	Layout
	Name    string         `json:"profile"`
	Like    string         `json:"-"` // the name of the unsplit shape
	Profile *model.Profile `json:"-"`
	// Launch and Calibrate are as in a Deployment.
	Launch    Command `json:"-"`
	Calibrate Command `json:"-"`
}

// Calibrations returns the commands that measure a deployment: one for each of its shapes that is an estimate.
func (d *Deployment) Calibrations() (all []Command) {
	if d.Pools == nil {
		return []Command{d.Calibrate}
	}
	for i, pool := range d.Pools {
		if pool.Calibrate != nil && (i == 0 || pool.Like != d.Pools[0].Like) {
			all = append(all, pool.Calibrate)
		}
	}
	return all
}

// SplitTrial is how a search tried separate prefill and decode pools. With neither field set, the ranking tells.
type SplitTrial struct {
	Untried string // why it did not
	Fixed   *FixedTrial
}

// FixedTrial compares fixed fleets of a pair and of the winner, where the pair's autoscalers were not tuned.
type FixedTrial struct {
	Shape   Shape
	Seconds float64 // of the busiest traffic; zero for all of it
	*Splitting
}

// SplitVerdict is whether separate pools pay, by a search.
type SplitVerdict struct {
	Outcome SplitOutcome
	// Split and Unsplit are the best ranked deployment of each sort, or nil.
	Split, Unsplit *Deployment
	Saving         finance.Cents // a year; only of deployments that were planned in full
	Share          float64       // that splitting saves, which is negative if it costs more
	TooClose       bool          // the errors of the speeds could reverse it
}

// SplitVerdict returns nil if the search was told not to try.
func (s *Search) SplitVerdict() *SplitVerdict {
	if s.SplitTrial == nil {
		return nil
	}
	v := &SplitVerdict{Outcome: NotCompared}
	for i := range s.Deployments {
		if d := s.Deployments[len(s.Deployments)-1-i]; d.Split {
			v.Split = d
		} else {
			v.Unsplit = d
		}
	}
	meets := func(d *Deployment) bool { return d != nil && d.Eligible() }
	switch fixed := s.SplitTrial.Fixed; {
	case fixed != nil:
		v.Outcome, v.TooClose = fixed.Outcome, fixed.TooClose
		if fixed.Split.eligible() && fixed.Unsplit.eligible() {
			v.Share = fixed.Share()
		}
	case v.Split == nil:
	case meets(v.Split) && meets(v.Unsplit):
		v.Saving = finance.Change{From: v.Split.Annual, To: v.Unsplit.Annual}.Whole()
		v.Share = 1 - v.Split.Annual.Dollars()/v.Unsplit.Annual.Dollars()
		v.Outcome, v.TooClose = outcomeOf(-v.Saving), tooClose(v.Split.Row(), v.Unsplit.Row())
	case meets(v.Split):
		v.Outcome = OnlySplitMeets
	case meets(v.Unsplit):
		v.Outcome = OnlyUnsplitMeets
	default:
		v.Outcome = NeitherMeets
	}
	return v
}

// Pays reports whether splitting is the better choice.
func (v *SplitVerdict) Pays() bool { return v.Outcome == SplitCheaper || v.Outcome == OnlySplitMeets }

type splitVerdictJSON struct {
	Outcome     SplitOutcome   `json:"outcome"`
	Pays        *bool          `json:"pays"`
	Saving      *finance.Cents `json:"annual_saving"`
	Share       Figure         `json:"saving_share"`
	TooClose    bool           `json:"too_close_to_call"`
	FixedOnly   bool           `json:"compared_as_fixed_fleets"`
	PeakSeconds Figure         `json:"compared_on_busiest_seconds"`
	Untried     optional       `json:"why_not_compared"`
}

func (s *Search) splitDocument() *splitVerdictJSON {
	v := s.SplitVerdict()
	if v == nil {
		return nil
	}
	priced := v.Outcome == SplitCheaper || v.Outcome == SplitCostlier || v.Outcome == SplitSameCost
	doc := &splitVerdictJSON{
		Outcome: v.Outcome, Share: knownIf(v.Share, priced), TooClose: v.TooClose,
		PeakSeconds: knownIf(0, false), Untried: optional(s.SplitTrial.Untried),
	}
	if v.Outcome != NotCompared && v.Outcome != NeitherMeets {
		doc.Pays = new(v.Pays())
	}
	if fixed := s.SplitTrial.Fixed; fixed != nil {
		doc.FixedOnly, doc.PeakSeconds = true, positive(fixed.Seconds)
	} else if priced {
		doc.Saving = &v.Saving
	}
	return doc
}

type searchPoolJSON struct {
	Pool
	MeanReady float64  `json:"mean_ready"`
	MaxReady  int      `json:"max_ready"`
	Launch    optional `json:"launch"`
}

func (d *Deployment) poolDocuments() []searchPoolJSON {
	all := []searchPoolJSON{}
	for i, row := range d.Row().Pools() {
		all = append(all, searchPoolJSON{
			Pool: d.Pools[i], MeanReady: row.MeanReady(), MaxReady: row.Run.MaxReady,
			Launch: optional(d.Pools[i].Launch.String()),
		})
	}
	return all
}
