package futures

import (
	"math/rand/v2"
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
)

// drawClasses draws each class of a future on its own, so that a surge of one is never made of another's requests.
// They share their week of the history, and their luck.
func (f *Future) drawClasses(luck luck, random *rand.Rand) error {
	f.Counts = make([]float32, len(f.Counts))
	for _, own := range f.Classes {
		own.Seed = random.Uint64() >> 11
		if err := own.drawCounts(luck, random); err != nil {
			return err
		}
		for step, count := range own.Counts {
			f.Counts[step] += count
		}
	}
	f.Peak = peakOf(f.Counts)
	return nil
}

// ofClass keeps a class's conversations and prefixes apart from those of the other classes, as a mix does.
func ofClass(r request.Request, class uint64) request.Request {
	const salt = 1 << 52 // no round of copies has this number
	if r.Session != 0 {
		r.Session = event.Hash(r.Session, class*salt)
	}
	r.Blocks = slices.Clone(r.Blocks)
	for i := range r.Blocks {
		r.Blocks[i].Key = event.Hash(r.Blocks[i].Key, class*salt)
	}
	return r
}
