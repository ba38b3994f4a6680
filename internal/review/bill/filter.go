package bill

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
)

// filter is a condition on a column, or on a key of a column that holds a JSON object, as FOCUS's Tags does.
type filter struct {
	column     int
	key, value string
	negated    bool
}

func parseFilters(r *table.Reader, conditions []string) (all []filter, err error) {
	for _, condition := range conditions {
		at := diag.At("--bill-where "+condition, 0)
		name, value, ok := strings.Cut(condition, "=")
		if !ok {
			return nil, at.Errorf(diag.BadArgument, "write COLUMN=VALUE or COLUMN!=VALUE, as in Tags.team=inference")
		}
		f := filter{value: strings.TrimSpace(value)}
		name, f.negated = strings.CutSuffix(name, "!")
		if f.column = r.Column(table.Name(name)); f.column < 0 {
			name, f.key, _ = strings.Cut(name, ".")
			f.column = r.Column(table.Name(name))
		}
		if f.column < 0 {
			return nil, at.Errorf(diag.BadColumn, "the bill has no column %q; %s", name, diag.Suggest(name, r.Header))
		}
		all = append(all, f)
	}
	return all, nil
}

func (f filter) passes(r *rows) bool {
	text := r.text(f.column)
	if f.key != "" {
		text = valueOf(text, f.key)
	}
	return strings.EqualFold(text, f.value) != f.negated
}

// valueOf returns a key's value in a JSON object, or nothing if the text is none or lacks the key.
func valueOf(object, key string) string {
	var values map[string]any
	if json.Unmarshal([]byte(object), &values) != nil || values[key] == nil {
		return ""
	}
	return fmt.Sprint(values[key])
}
