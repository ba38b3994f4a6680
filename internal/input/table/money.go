package table

import (
	"regexp"
	"strings"
)

var amount = regexp.MustCompile(
	`^(\(|-|−)?\s*(\p{Sc}|[A-Z]{3})?[\s\x{a0}]*(-?[\d.,](?:.*\d)?)[\s\x{a0}]*(\p{Sc}|[A-Z]{3})?\)?$`)

// Money is Float for an amount as a spreadsheet shows it, such as $1,200.50, 12,50 € or (30.00) for a negative one.
// It also returns the currency's sign or code, if the cell has one.
func (r *Reader) Money(column int) (value float64, currency string, ok bool) {
	parts := amount.FindSubmatch(r.Cell(column))
	if parts == nil {
		return 0, "", false
	}
	whole := r.cells[column]
	r.cells[column] = parts[3]
	value, ok = r.Float(column)
	r.cells[column] = whole
	if len(parts[1]) > 0 {
		value = -value
	}
	return value, strings.TrimSpace(string(parts[2]) + string(parts[4])), ok
}
