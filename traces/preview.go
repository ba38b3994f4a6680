package traces

import (
	"github.com/surgeplan/surgeplan/internal/input/rawfile"
	"github.com/surgeplan/surgeplan/traces/internal/ingest"
)

// PreviewFile returns a file's columns with their first rows, for surgeplan's own page to offer as choices.
// It returns none for a file that is not a table.
func PreviewFile(file *rawfile.File, rows int) []ingest.Column { return ingest.Preview(file, rows) }
