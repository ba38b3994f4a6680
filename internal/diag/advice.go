package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Flag is a message's argument that names the flag for a key, at the end of the clause that says to set it:
// Errorf(code, "the times are rounded; set grid%s", Flag("--grid")). It prints as " (--grid)".
//
// MessageWithoutFlags ends before that clause, and [Diagnostic.Keys] has the key, so that a reader who sets keys in
// another way can be told how.
type Flag string

func (f Flag) String() string { return " (" + string(f) + ")" }

// Advice is a message's argument that says what to write in a scenario file. MessageWithoutFlags leaves it out.
type Advice string

// Advicef formats Advice.
func Advicef(format string, args ...any) Advice { return Advice(fmt.Sprintf(format, args...)) }

// Either is a message's argument with two wordings: one for Message, which may name keys, and one for
// MessageWithoutFlags, which may not.
func Either(withKeys, without string) fmt.Stringer { return either{withKeys, without} }

type either struct{ withKeys, without string }

func (e either) String() string { return e.withKeys }

// Text is the diagnostic as an argument of another message, which then keeps both of its wordings.
func (d Diagnostic) Text() fmt.Stringer { return either{d.Message, d.MessageWithoutFlags} }

// Keys returns the keys whose flags the message names, such as time_unit.
func (d Diagnostic) Keys() (keys []string) {
	for word := range strings.FieldsSeq(d.flags) {
		if flag, ok := strings.CutPrefix(strings.TrimSuffix(word, ","), "--"); ok {
			keys = append(keys, strings.ReplaceAll(flag, "-", "_"))
		}
	}
	return keys
}

// flagMark stands where a Flag would be printed. It is not valid UTF-8, so no message has it otherwise.
const flagMark = "\xff\xfe"

// withoutAdvice formats a message without its Advice, and up to the clause of its first Flag. It returns the flags too.
func withoutAdvice(format string, args []any) (message, flags string) {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Advice:
			args[i] = ""
		case either:
			args[i] = arg.without
		case Flag:
			args[i] = flagMark
			flags += " " + string(arg)
		case *Diagnostic:
			args[i] = arg.WithoutFlags()
			flags += arg.flags
		}
	}
	message, _, hasFlag := strings.Cut(fmt.Sprintf(format, args...), flagMark)
	if !hasFlag {
		return message, flags
	}
	sentence, clause := strings.LastIndex(message, ". "), strings.LastIndex(message, "; ")
	switch {
	case clause > sentence:
		return message[:clause], flags
	case sentence >= 0:
		return message[:sentence+1], flags
	case strings.HasPrefix(message, " "): // a sentence to add to another message
		return "", flags
	}
	return message, flags
}
