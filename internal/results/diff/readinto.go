package diff

import "github.com/surgeplan/surgeplan/internal/input/jsonfile"

// ReadInto checks that a file or a folder holds a plan, and decodes it for a reader that needs other parts of it.
func ReadInto(path string, into any) error {
	s, err := read(path)
	if err != nil {
		return err
	}
	return jsonfile.Decode(s.path, s.text, into, "give the results.json that `surgeplan plan` wrote, whole")
}
