package traces

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"

	"github.com/surgeplan/surgeplan/internal/badinput"
	"github.com/surgeplan/surgeplan/internal/textfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

const (
	maxRecordBytes = 16 << 20
	mooncakeRecord = `{"timestamp": 0, "input_length": 900, "output_length": 50, "hash_ids": [0, 1]}`
)

// mooncake reads JSON records with block ids, as lines or as one array. Mooncake's
// have milliseconds and 512-token blocks. Bailian's, known by their chat_id, have
// seconds and 16-token blocks.
type mooncake struct {
	file    *textfile.File
	text    *lineCounter
	decoder *json.Decoder
	inArray bool
	fault   error

	format      string
	unit, first float64
	blockTokens int
}

type blockRecord struct {
	Timestamp *json.Number    `json:"timestamp"`
	Input     *json.Number    `json:"input_length"`
	Output    *json.Number    `json:"output_length"`
	IDs       []json.Number   `json:"hash_ids"`
	ChatID    json.RawMessage `json:"chat_id"`
}

func newMooncake(file *textfile.File, inArray bool, r Reading) *mooncake {
	text := &lineCounter{r: file}
	m := &mooncake{file: file, text: text, decoder: json.NewDecoder(text), inArray: inArray, unit: unitSeconds[r.TimeUnit]}
	if inArray {
		_, _ = m.decoder.Token() // the bracket that the caller saw
	}
	return m
}

func (m *mooncake) next(r *Request) bool {
	if m.fault != nil {
		return false
	}
	if !m.decoder.More() && m.inArray {
		m.inArray = false
		if _, err := m.decoder.Token(); err != nil {
			m.fail("the array is not closed; end the file with ]")
			return false
		}
		m.decoder.More()
	}
	m.text.moveTo(m.decoder.InputOffset())
	var record blockRecord
	err := m.decoder.Decode(&record)
	var syntax *json.SyntaxError
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.Is(err, errLongRecord):
		m.fail("the record is over %d MB; write one record for each request", maxRecordBytes>>20)
	case textfile.IsDamage(m.text.err):
		m.fault = m.file.Broken(m.line(), m.text.err)
	case errors.Is(err, io.EOF):
	case errors.As(err, &wrongType) && wrongType.Field != "":
		m.fail("%s cannot be a JSON %s; write a record such as %s", wrongType.Field, wrongType.Value, mooncakeRecord)
	case errors.As(err, &syntax):
		m.fail("this is not valid JSON (%v); write a record such as %s", err, mooncakeRecord)
	case err != nil:
		m.fail("the record is cut short, or has text in place of a number; write one such as %s", mooncakeRecord)
	case record.Timestamp == nil || record.Input == nil || record.Output == nil:
		m.fail("the record lacks timestamp, input_length or output_length; write one such as %s", mooncakeRecord)
	default:
		*r = m.request(record)
	}
	return err == nil && m.fault == nil
}

func (m *mooncake) request(record blockRecord) Request {
	timestamp, _ := record.Timestamp.Float64() // one out of range is infinite, and caught below
	if m.format == "" {
		usualUnit := 1e-3
		m.format, m.blockTokens, m.first = "mooncake", 512, timestamp
		if record.ChatID != nil {
			m.format, m.blockTokens, usualUnit = "bailian", 16, 1
		}
		if m.unit == 0 {
			m.unit = epochUnit(m.first, usualUnit)
		}
	}
	r := Request{
		At:    inSeconds(timestamp-m.first, m.unit),
		Input: m.tokens("input_length", *record.Input), Output: m.tokens("output_length", *record.Output),
	}
	if !(math.Abs(r.At) <= units.Longest) {
		m.fail("the timestamp is over ten years from the first record's; mend it, or set time_unit (--time-unit)")
	}
	// A last block that is not full may go without an id.
	if n := len(record.IDs); n > 0 && (n < r.Input/m.blockTokens || (n-1)*m.blockTokens >= r.Input) {
		m.fail("%d hash_ids do not match an input_length of %d; give one id for each %d tokens", n, r.Input, m.blockTokens)
		return r
	}
	r.Blocks = make([]Block, len(record.IDs))
	key := uint64(0)
	for i, id := range record.IDs {
		// Bailian's ids are not chained, so each key takes in the one before.
		tokens := min(m.blockTokens, r.Input-i*m.blockTokens)
		for _, digit := range []byte(id) {
			key = mix(key, uint64(digit))
		}
		key = mix(key, uint64(tokens)<<8)
		r.Blocks[i] = Block{key, tokens}
	}
	return r
}

func (m *mooncake) tokens(field string, n json.Number) int {
	x, err := n.Float64()
	if err != nil || x < 0 || x > maxTokens || x != math.Trunc(x) {
		m.fail("%s is %v; write a whole number from 0 to %d", field, x, maxTokens)
		return 0
	}
	return int(x)
}

func (m *mooncake) fail(format string, args ...any) {
	if m.fault == nil {
		m.fault = badinput.At(m.file.Name, m.line(), format, args...)
	}
}

func (m *mooncake) line() int  { return m.text.line() }
func (m *mooncake) err() error { return m.fault }

func (m *mooncake) describe(log *requestLog) {
	log.format, log.hasInput, log.hasOutput = m.format, true, true
}

var errLongRecord = errors.New("record too long")

// lineCounter knows the line of a record although the decoder reads ahead of it.
type lineCounter struct {
	r      io.Reader
	err    error
	ahead  []byte // read, from the current record on
	offset int64
	passed int
}

func (c *lineCounter) Read(p []byte) (n int, err error) {
	if len(c.ahead) > maxRecordBytes {
		return 0, errLongRecord
	}
	n, c.err = c.r.Read(p)
	c.ahead = append(c.ahead, p[:n]...)
	return n, c.err
}

func (c *lineCounter) moveTo(offset int64) {
	c.passed += bytes.Count(c.ahead[:offset-c.offset], []byte{'\n'})
	c.ahead, c.offset = c.ahead[offset-c.offset:], offset
}

func (c *lineCounter) line() int {
	blank := len(c.ahead) - len(bytes.TrimLeft(c.ahead, ", \t\r\n"))
	return 1 + c.passed + bytes.Count(c.ahead[:blank], []byte{'\n'})
}
