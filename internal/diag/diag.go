// Package diag holds the warnings and errors that a user can act on, as typed values.
// Programs read a diagnostic's Code and Position; only people read its Message.
package diag

import (
	"errors"
	"fmt"
)

// Code names a kind of problem. Each area declares its codes in one of this package's codes files.
type Code string

// Severity says whether the work could go on.
type Severity int

// The severities.
const (
	Warning Severity = iota // there is an answer, and its reader should know this
	Error                   // the input must be fixed first
)

// Position is where a problem lies. What is not known is zero.
type Position struct {
	File string // empty for a command-line argument
	Line int    // zero when the whole file is meant
	Key  string // the path of a scenario's or profile's key, such as engine.0.cold_start
	// Label is the key as the user writes it, such as engine.cold_start. An error prints it before its message.
	Label string
}

// Diagnostic is a warning or an error. A *Diagnostic is also a Go error.
type Diagnostic struct {
	Code     Code
	Severity Severity
	Position
	Message string // what is wrong, and then how to fix it
	// MessageWithoutFlags is for a reader who has no command line and no scenario file. See [Flag] and [Advice].
	MessageWithoutFlags string

	flags string // those that Message names, for Keys
}

// At is a line of a file, or the whole file if line is zero.
func At(file string, line int) Position { return Position{File: file, Line: line} }

// Errorf reports bad input at a position.
func (p Position) Errorf(code Code, format string, args ...any) error {
	return new(p.New(Error, code, format, args...))
}

// Warningf is a warning about a position.
func (p Position) Warningf(code Code, format string, args ...any) Diagnostic {
	return p.New(Warning, code, format, args...)
}

// Errorf reports bad input that belongs to no file.
func Errorf(code Code, format string, args ...any) error {
	return Position{}.Errorf(code, format, args...)
}

// Warningf is a warning that belongs to no file.
func Warningf(code Code, format string, args ...any) Diagnostic {
	return Position{}.Warningf(code, format, args...)
}

// New makes a diagnostic of either severity.
func (p Position) New(severity Severity, code Code, format string, args ...any) Diagnostic {
	d := Diagnostic{Code: code, Severity: severity, Position: p, Message: fmt.Sprintf(format, args...)}
	d.MessageWithoutFlags, d.flags = withoutAdvice(format, args)
	return d
}

// Error prints file:line: message, as compilers do.
func (d *Diagnostic) Error() string { return d.prefix() + d.Message }

// WithoutFlags is Error for a reader who has no command line.
func (d *Diagnostic) WithoutFlags() string { return d.prefix() + d.MessageWithoutFlags }

func (p Position) prefix() string {
	prefix := p.File
	if p.File != "" && p.Line > 0 {
		prefix += fmt.Sprintf(":%d", p.Line)
	}
	if prefix != "" {
		prefix += ": "
	}
	if p.Label != "" {
		prefix += p.Label + ": "
	}
	return prefix
}

// Locate moves a diagnostic that has no line of its own to p, the key that led to it. Any other error stays as it is.
func (p Position) Locate(err error) error {
	if d, found := As(err); found && d.Line == 0 {
		return p.Errorf(d.Code, "%v", d)
	}
	return err
}

// Split returns the errors that errors.Join has put together, or else err alone.
func Split(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	for _, one := range joined.Unwrap() {
		all = append(all, Split(one)...)
	}
	return all
}

// As returns the first diagnostic that err holds.
func As(err error) (*Diagnostic, bool) { return errors.AsType[*Diagnostic](err) }

// Is reports whether err holds a diagnostic. Commands use it to tell bad input from their own failures.
func Is(err error) bool {
	_, found := As(err)
	return found
}
