package web

import (
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

// field is a control that sets one key. The form has none for a key that names a file.
// What an empty field means is always shown in it, as its Placeholder.
type field struct {
	Name, Label, Hint  string
	Value, Placeholder string
	Choices            []choice // for a menu; an empty one leaves the key out
	Numeric            bool
	NamesColumn        bool // the page offers the uploaded file's columns

	key     string // a dotted path below the table that it is applied to
	parse   parser
	isShare bool
	// An empty field leaves its key out, unless one of these is set.
	keepsValue   bool   // it means the scenario's own value, if that has one
	emptyMeaning string // it means this text
}

type choice struct{ Value, Label string }

func number(key, label, hint, placeholder string) field {
	return field{key: key, Label: label, Hint: hint, Placeholder: placeholder, Numeric: true, parse: parseNumber}
}

// share is a field for a percentage, of up to the given share.
func share(key, label, hint, placeholder string, most float64) field {
	return field{key: key, Label: label, Hint: hint, Placeholder: placeholder, isShare: true, parse: shareParser(most)}
}

// duration is a field for a time that is usually about so many seconds.
func duration(key, label, hint, placeholder string, usual float64) field {
	return field{key: key, Label: label, Hint: hint, Placeholder: placeholder, parse: durationParser(usual)}
}

func text(key, label, hint, placeholder string) field {
	return field{key: key, Label: label, Hint: hint, Placeholder: placeholder, parse: parseText}
}

// menu is a field whose choices are shown as they are written.
func menu(key, label, hint, placeholder string, values ...string) field {
	f := text(key, label, hint, placeholder)
	for _, value := range values {
		f.Choices = append(f.Choices, choice{value, value})
	}
	return f
}

// keeping is for a key whose absence would not mean the placeholder, if the scenario gives it.
func (f field) keeping() field {
	f.keepsValue = true
	return f
}

// stating is for a key that must be written to mean the placeholder.
func (f field) stating() field {
	f.emptyMeaning = f.Placeholder
	return f
}

// bind returns fields with their names, and with a table's values.
func bind(prefix string, t table, fields ...field) (bound []field) {
	for _, f := range fields {
		f.Name = prefix + "." + f.key
		f.Value = f.show(lookUp(t, strings.Split(f.key, ".")...))
		if f.keepsValue && f.Value != "" {
			f.Placeholder, f.emptyMeaning = f.Value, f.Value
		}
		bound = append(bound, f)
	}
	return bound
}

func (f field) show(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case int64:
		return f.show(float64(v))
	case float64:
		if f.isShare {
			return units.Percent(v)
		}
		return tomlfile.Inline(v)
	}
	return ""
}
