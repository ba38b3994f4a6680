package ingest

import "github.com/surgeplan/surgeplan/internal/input/rawfile"

// lessons is what only the rows can show about how they must be read. A scan that learns something is done again.
// A lesson is never unlearnt, so the scans come to an end.
type lessons struct {
	reasoningApart, cachedApart bool // the output or the input leaves those tokens out
	blockTokens                 int  // for each of hash_ids, where the format's size does not fit
	firstInput, firstOutput     int  // for the rows without lengths that a log starts with
	rowsAreRuns                 bool // a row sums the turns of an agent
	lengthsInCharacters         bool
	blankInput, blankOutput     bool // no row has a count in that column
	textsAreTokens              bool // columns named input and output hold numbers
	kindsAreMixed               bool // some events of one kind have token counts, and others none
	totalIsRunning              bool // total_tokens sums the rows so far

	labels       string // the names of further columns that tell series apart, with spaces between
	tokenSense   tokenSense
	keepsColumns bool // a wide file cannot be summed row by row
}

// scanUntilSure reads the files as often as it takes to read them in the light of all their rows.
func scanUntilSure(files []*rawfile.File, o Options) (*scan, error) {
	var known lessons
	for {
		s, err := scanEitherOrder(files, o, known)
		if err != nil || s.lessons == known {
			return s, err
		}
		known = s.lessons
	}
}
