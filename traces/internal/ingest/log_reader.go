package ingest

import (
	"cmp"
	"math"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/traces/internal/stream"
)

const maxDuration = 1e6 // seconds: eleven days, which no request takes

// logReader reads a file with one request a row. A column that it lacks is -1.
type logReader struct {
	*fileScan
	format    logFormat
	inference *inferenceFilter // nil if every row is a request to a model

	input, output, session int
	total                  int // the same as input or output, if it stands in for one
	status, duration, id   int
	hashIDs, blocks        int
	blockSize              int
	cached                 []int // columns of tokens to add to the input
	hasCached              bool
	details                *tokenDetails
	sizes                  blockSizes
	filler                 lengthFiller
	sums                   *sumChecks
	events                 *eventChecks
	doubt                  lengthDoubt
	assumesCalls           bool // only the other columns suggest that a row is a request

	request  request.Request
	shift    float64 // the scan's offset, or NaN before the first request
	previous float64
}

// newLogReader returns nil if the file is not a request log.
func newLogReader(f *fileScan) *logReader {
	rows, o := f.rows.Reader, f.options
	saysSeries := o.Series != "" && o.Series != "none" || o.Column != ""
	if saysSeries || f.rows.decoder.isSeries || rows.Column("num_model_requests") >= 0 {
		return nil
	}
	l := &logReader{
		fileScan: f, duration: -1, shift: math.NaN(), previous: math.Inf(-1),
		session: findColumn(rows, sessionColumns...),
		status:  rows.Column(statusColumns...),
		hashIDs: rows.Column("hash_ids"),
		blocks:  rows.Column("prefix_blocks"),
		id:      rows.Column("request_id", "x-request-id"),
		format:  f.rows.logFormat(),
		events:  newEventChecks(rows),
	}
	l.findLengths()
	f.clock.defaultUnit = unitSeconds[cmp.Or(l.format.timeUnit, "s")]
	if l.format.duration != "" {
		l.duration = rows.Column(l.format.duration)
	}
	l.dropBlankLengths()
	l.doubtLengths()
	switch isOwn := l.format.name == plainLog || l.format.name == textLog; {
	case l.format.gateway != nil:
		l.inference = newInferenceFilter(f, l.format.gateway)
	case isOwn && l.input < 0 && l.output < 0 && o.Series == "":
		l.inference = newInferenceFilter(f, applicationCalls)
	case isOwn && f.filter.model >= 0:
		l.inference = newInferenceFilter(f, applicationTokens)
	}
	if l.input >= 0 && o.InputColumn == "" && l.format.name != otlp {
		l.cached = findCached(rows, l.input)
	}
	l.filler.last = map[int]int{}
	l.details = newTokenDetails(l)
	l.blockSize = rows.Column("block_size")
	l.sums = newSumChecks(l)
	if o.Reuse == "none" {
		l.hashIDs, l.blocks = -1, -1
	}
	if l.hasLengths() || o.Series == "none" || l.format.gateway == httpGateway || l.format.name == textLog ||
		titles(rows, f.clock.column) == nil {
		return l
	}
	if l.lessons.lengthsInCharacters || l.assumesCalls || l.looksLikeCalls() {
		return l
	}
	return nil
}

// hasLengths reports whether there are token columns, and fails if they may not be what they seem.
func (l *logReader) hasLengths() bool {
	volume := findVolume(l.rows.Reader)
	if l.input < 0 && l.output < 0 {
		return false
	}
	if volume >= 0 && l.options.Series == "" {
		l.rows.Fail(diag.AmbiguousFile, "%q suggests a series and the token columns a request log; "+
			`set series = "rate", "count" or, if each row is one request, "none"%s`,
			title(l.rows.Reader, volume), flag("--series"))
	}
	if l.input < 0 || l.output < 0 {
		l.rows.RejectNear("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens",
			"ContextTokens", "GeneratedTokens")
	}
	return true
}

// join makes this file a part of the scan's log.
func (l *logReader) join() {
	hasInput, hasOutput := l.input >= 0, l.output >= 0
	if l.log == nil {
		l.log = &logRows{format: l.format.name, hasInput: hasInput, hasOutput: hasOutput}
		l.log.earliest, l.log.latest = math.Inf(1), math.Inf(-1)
	}
	if l.log.hasInput != hasInput || l.log.hasOutput != hasOutput {
		l.rows.Fail(diag.MismatchedFiles,
			"only some of the files have token counts; make each a part of the workload's mix")
	}
	l.log.duplicates.startFile()
	l.log.namesBlocks = l.log.namesBlocks || l.hashIDs >= 0 || l.blocks >= 0
}

func (l *logReader) numberColumns() []int { return []int{l.input, l.output} }

func (l *logReader) readRow() (at float64, counts bool, err error) {
	r := &l.request
	if !l.filter.keeps() || l.inference != nil && !l.inference.keeps() || l.isSummary() || l.isOtherEvent() ||
		!l.parse(r) {
		return 0, false, nil
	}
	if math.IsNaN(l.shift) {
		l.shift = l.offset()
	}
	r.At += l.shift
	if (len(l.files) > 1 || l.id >= 0) && l.log.duplicates.seenBefore(r, l.optional(l.id)) {
		return 0, false, nil
	}
	if r.At < l.previous && l.log.unsortedLine == 0 && l.duration < 0 {
		l.log.unsortedLine = l.rows.Line
	}
	l.previous = r.At
	l.seeWords(r.Input)
	l.seeNumbers()
	return r.At, true, l.addRun(r)
}

// parse reports whether the current row is valid.
func (l *logReader) parse(r *request.Request) bool {
	*r = request.Request{At: l.clock.read(l.clock.column)}
	if l.duration >= 0 {
		seconds, ok := l.rows.Float(l.duration)
		if !ok || seconds < 0 || seconds > maxDuration {
			l.rows.FailCell(l.duration, "a number of seconds")
		}
		r.At -= seconds
	}
	r.Input, r.Output = l.tokens(l.input), l.tokens(l.output)
	if l.total >= 0 {
		l.takeFromTotal(&r.Input, &r.Output)
	}
	for _, column := range l.cached {
		if !l.rows.Blank(column) {
			tokens := int(l.rows.Whole(column, int64(MaxTokens-r.Input)))
			r.Input += tokens
			l.hasCached = l.hasCached || tokens > 0
		}
	}
	cached := l.details.complete(r)
	if session := l.optional(l.session); session != nil {
		r.Session = hashText(1, session)
	}
	switch {
	case l.hashIDs >= 0:
		r.Blocks = l.chainedBlocks(r.Input)
	case l.blocks >= 0:
		r.Blocks = l.writtenBlocks(r.Input)
	case cached > 0 && l.options.Reuse != "none":
		r.Blocks = []request.Block{{Tokens: cached}} // for addReuse
		l.log.hasCached = true
	}
	return l.rows.OK()
}

// optional returns a cell, or nil if it has no value.
func (l *logReader) optional(column int) []byte {
	if column < 0 || l.rows.Blank(column) {
		return nil
	}
	return l.rows.Cell(column)
}

func (l *logReader) tokens(column int) int {
	if column < 0 {
		return 0
	}
	if l.rows.Blank(column) && l.hasFailed() {
		return 0 // a gateway counts no tokens for a request that it could not serve
	}
	if l.rows.Blank(column) {
		if tokens, ok := l.missingTokens(column); ok {
			return tokens
		}
	}
	tokens := int(l.rows.Whole(column, MaxTokens))
	l.rememberTokens(column, tokens)
	return tokens
}

func hashText(key uint64, text []byte) uint64 {
	for _, c := range text {
		key = stream.Hash(key, uint64(c))
	}
	return key
}

func (l *logReader) finish() {
	l.checkBlocks()
	l.reportFilled()
	l.checkSums()
	l.checkEvents()
	l.checkTotals()
	l.checkLengths()
	l.describe()
	if l.log.hasCached && l.log.namesBlocks {
		l.rows.Fail(diag.MismatchedFiles, "some of the files have block ids and others cached tokens; "+
			"make each a part of the workload's mix")
	}
	if l.inference != nil {
		l.inference.report()
	}
	if l.hasCached {
		l.warn(diag.LengthsAssumed, "The tokens read from the cache and written to it are added to the input tokens. "+
			"If those include them, name their column with input_column%s.", flag("--input-column"))
	}
	if l.format.duration != "" && l.duration < 0 {
		l.warn(diag.ClockAssumed, "%s stamps a request when it ends, and the log has no %s, "+
			"so arrivals are late by their own duration.", l.format.name, l.format.duration)
	}
}
