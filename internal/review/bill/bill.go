// Package bill reads a cloud bill, as FOCUS or as plain CSV, and finds what it charges for GPUs in a period.
package bill

import (
	"cmp"
	"slices"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
)

// Options says how to read a bill.
type Options struct {
	Currency finance.Currency
	GPUs     []string // the types that the plan runs on, in lower case
	Where    []string // such as SubAccountName=inference or Tags.team!=research
	All      bool     // every row of usage counts, whether or not it names a GPU
	// DateOrder and Decimal are as for traffic, and are empty to have them detected.
	DateOrder, Decimal string
}

// Bill is the rows of some files, added up where they differ only in their amounts.
type Bill struct {
	Warnings  diag.List
	options   Options
	paths     []string
	amortised bool // its costs spread each purchase over the hours that it covers
	namesGPUs bool // in some row that passes the conditions
	charges   []*charge
	index     map[kind]*charge
}

// kind is all that matters of a row but its amounts.
type kind struct {
	start, end time.Time // zero if the bill does not say
	category   string    // FOCUS's ChargeCategory, in lower case
	service    string
	commitment string
	unused     bool // it is the part of a commitment or a reservation that nothing ran on
	filtered   bool // Where leaves it out
	machine
	timed bool // it gives its hours
}

type charge struct {
	kind
	dollars, billed float64 // amortised, and as invoiced
	hours           float64 // of machines
}

func (b *Bill) add(c charge) {
	b.namesGPUs = b.namesGPUs || c.isGPU && !c.filtered && notUsage[c.category] == ""
	if earlier := b.index[c.kind]; earlier != nil {
		earlier.dollars += c.dollars
		earlier.billed += c.billed
		earlier.hours += c.hours
		return
	}
	b.index[c.kind] = &c
	b.charges = append(b.charges, &c)
}

// Read reads the files of one bill.
func Read(paths []string, o Options) (*Bill, error) {
	b := &Bill{options: o, paths: paths, index: map[kind]*charge{}}
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			return nil, diag.At(path, 0).Errorf(diag.BadArgument, "is given twice as a bill; give each file once")
		}
		if err := b.readFile(path); err != nil {
			return nil, err
		}
	}
	if len(b.charges) == 0 {
		return nil, b.at().Errorf(diag.BadFile, "has no rows below its header; export the bill again")
	}
	b.inferEnds()
	return b, nil
}

func (b *Bill) at() diag.Position { return diag.At(b.paths[0], 0) }

// inferEnds lets a row that has only a start last as long as the shortest time between two starts.
func (b *Bill) inferEnds() {
	var starts []time.Time
	for _, c := range b.charges {
		if c.end.IsZero() && !c.start.IsZero() {
			starts = append(starts, c.start)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	starts = slices.CompactFunc(starts, time.Time.Equal)
	var step time.Duration
	for i := 1; i < len(starts); i++ {
		gap := starts[i].Sub(starts[i-1])
		step = min(cmp.Or(step, gap), gap)
	}
	const shortestMonth, longestMonth = 28 * 24 * time.Hour, 31 * 24 * time.Hour
	for _, c := range b.charges {
		switch {
		case !c.end.IsZero() || c.start.IsZero():
		case step == 0:
			c.start = time.Time{} // a lone date says nothing of a period
		case step >= shortestMonth && step <= longestMonth:
			c.end = c.start.AddDate(0, 1, 0)
		default:
			c.end = c.start.Add(step)
		}
	}
}
