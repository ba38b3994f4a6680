package ingest

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/promql"
	"github.com/surgeplan/surgeplan/internal/units"
)

// MaxSeriesRows is over a year of rows ten seconds apart.
const MaxSeriesRows = 5_000_000

// seriesReader reads a file with a rate, a count or a counter for each stretch of time. A column that it lacks is -1.
type seriesReader struct {
	*fileScan
	headerLine            int
	values, labels        []int
	end                   int
	input, output, cached tokenColumn
	sense                 senseEvidence
	measures              []promql.Measure // of each column
	spare                 *spareColumns
	pool                  *columnPool // nil unless the file is wide
	units                 []valueUnit // of each of values
	isUsage               bool        // it has token totals, and rows of one time that add up
	hasTraffic            bool

	bucket                  int // a histogram's le, of which only +Inf counts every request
	hasInfBucket, hasBounds bool
}

func newSeriesReader(f *fileScan) *seriesReader {
	rows := f.rows
	if rows.Column("num_model_requests") >= 0 {
		rows.totals = &totals{}
	}
	r := &seriesReader{
		fileScan: f, headerLine: rows.Line, end: -1,
		isUsage: rows.totals != nil,
		bucket:  rows.Column("le", labelPrefix+"le"),
	}
	if r.isUsage {
		r.end = rows.Column("end_time")
	}
	for _, header := range rows.Header {
		r.measures = append(r.measures, measureOf(header))
	}
	r.findTokens()
	candidates := r.findLabels()
	r.values = r.chooseValues(slices.Clone(candidates))
	if r.isUsage || rows.decoder.isSeries || len(r.values) != 1 {
		candidates = nil
	}
	r.spare = newSpareColumns(slices.DeleteFunc(candidates, func(i int) bool { return i == r.values[0] }))
	f.clock.distinct = r.labels == nil
	if rows.Column(labelPrefix+"quantile") >= 0 {
		rows.Fail(diag.NotRequests,
			"these are a summary's quantiles, and a series must count requests; export its _count")
	}
	for _, column := range r.values {
		r.units = append(r.units, r.unitOf(column))
	}
	if f.series == nil {
		f.series = &seriesRows{index: map[string]int{}, hasInput: r.input.column >= 0, hasOutput: r.output.column >= 0}
	}
	r.joinTotals()
	if rows.decoder.isSeries {
		f.series.format = rows.decoder.format
	} else if r.isUsage {
		f.series.format = openAIUsage
	}
	f.series.sumsColumns = f.series.sumsColumns || len(r.values) > 1
	if r.pool = newColumnPool(r); r.pool != nil {
		f.series.pooled = len(r.values)
	}
	return r
}

// findLabels finds the columns that tell series apart, and returns those that may hold values.
func (r *seriesReader) findLabels() (others []int) {
	taken := []int{r.clock.column, r.clock.day, r.clock.hour, r.clock.minute}
	taken = append(taken, r.input.column, r.output.column, r.cached.column)
	learnt := strings.Fields(r.lessons.labels)
	for i, header := range r.rows.Header {
		switch {
		case header == "" || slices.Contains(taken, i):
		case isOneOf(r.rows.Names[i], labelColumns) || strings.HasPrefix(header, labelPrefix),
			slices.Contains(learnt, r.rows.Names[i]):
			r.labels = append(r.labels, i)
		default:
			others = append(others, i)
		}
	}
	return others
}

func (r *seriesReader) chooseValues(candidates []int) []int {
	rows, o := r.rows.Reader, r.options
	rate, count := rows.Column(rateColumns...), rows.Column(countColumns...)
	switch {
	case o.Column == "*" && candidates != nil:
		return r.withoutPrefill(r.withoutTotal(r.withoutLowerBuckets(candidates)))
	case o.Column != "":
		return []int{max(0, chooseColumn(rows, o.Column))}
	case count >= 0 && (rate < 0 || o.Series != rateKind):
		return []int{count}
	case rate >= 0:
		return []int{rate}
	case len(candidates) == 1:
		return candidates
	case findVolume(rows) >= 0 && findColumn(rows, tokenColumns...) >= 0:
		return []int{findVolume(rows)}
	case r.onlyQueryOfRequests(candidates) >= 0:
		return []int{r.onlyQueryOfRequests(candidates)}
	case candidates == nil && r.input.column >= 0:
		return []int{r.input.column} // which unitOf refuses
	case candidates == nil && r.output.column >= 0:
		return []int{r.output.column}
	case candidates == nil:
		rows.Fail(diag.BadColumn, "a series needs a column of values; add one named rate or requests, "+
			`or if each row is one request set series = "none"%s`, flag("--series"))
		return nil
	}
	var key, keyFlag any = `column = "NAME"`, flag("--column")
	if o.ColumnFlag != "" {
		key, keyFlag = o.ColumnFlag, ""
	}
	rows.Fail(diag.BadColumn, `%s (%.300s). For a series choose one with %s%s, or "*" to sum all. `+
		`For a request log set input_column and output_column%s, or series = "none" if it has no lengths`,
		diag.Either("no column is known", "it is not clear which column holds the requests, or each one's tokens"),
		list(titles(rows, r.clock.column)), key, keyFlag, flag("--input-column, --output-column"))
	return nil
}

// onlyQueryOfRequests returns the column that counts requests if all the others count something else, or -1.
func (r *seriesReader) onlyQueryOfRequests(candidates []int) int {
	var left []int
	for _, column := range candidates {
		if !countsOtherThings(r.measures[column]) {
			left = append(left, column)
		}
	}
	if len(left) != 1 {
		return -1
	}
	return left[0]
}

var (
	totalName   = regexp.MustCompile(`^(grand)?(total|sum|all)(requests)?$`)
	infBucket   = regexp.MustCompile(`(?i)^\+?inf$|\ble="?\+inf`)
	bucketTitle = regexp.MustCompile(`\ble=|^[\d.]+$`)
)

// withoutLowerBuckets keeps a sum from counting a request once for each of a histogram's buckets.
func (r *seriesReader) withoutLowerBuckets(columns []int) []int {
	isInf := func(i int) bool { return infBucket.MatchString(r.rows.Header[i]) }
	isLower := func(i int) bool { return bucketTitle.MatchString(r.rows.Header[i]) && !isInf(i) }
	r.hasInfBucket = slices.ContainsFunc(columns, isInf)
	r.hasBounds = slices.ContainsFunc(columns, isLower) &&
		(r.hasInfBucket || strings.Contains(r.rows.Header[columns[0]], "le="))
	if r.hasBounds && r.hasInfBucket {
		return slices.DeleteFunc(columns, isLower)
	}
	return columns
}

// withoutTotal leaves out a total that stands beside its parts.
func (r *seriesReader) withoutTotal(columns []int) []int {
	isTotal := func(i int) bool { return totalName.MatchString(r.rows.Names[i]) }
	parts := slices.DeleteFunc(slices.Clone(columns), isTotal)
	if len(parts) == 0 || len(parts) == len(columns) {
		return columns
	}
	r.warn(diag.ColumnsLeftOut, "The column that is named as a total is left out of the sum. "+
		"To read it alone, name it with column%s.", flag("--column"))
	return parts
}

func (r *seriesReader) numberColumns() []int {
	return append([]int{r.input.column, r.output.column}, r.values...)
}

func (r *seriesReader) readRow() (at float64, counts bool, err error) {
	kept := r.filter.keeps()
	if !kept && !r.isUsage || r.isLowerBucket() {
		return 0, r.rows.OK(), nil
	}
	p := point{at: r.clock.read(r.clock.column), end: math.NaN(), file: r.rows.file.Name, line: r.rows.Line}
	if r.end >= 0 {
		p.end = r.clock.read(r.end) + r.offset()
	}
	p.at += r.offset()
	key := ""
	if !r.isUsage {
		for _, column := range r.labels {
			key += string(r.rows.Cell(column)) + "\x00"
		}
	}
	if r.pool != nil {
		r.addToPool(p)
	} else {
		r.addValues(key, p, kept)
	}
	if r.rows.OK() {
		r.seeSpare(key, p.at)
	}
	if r.series.count > MaxSeriesRows {
		r.rows.Fail(diag.OverLimit, "a series may have %s values; sum it into longer steps", units.Count(MaxSeriesRows))
	}
	return p.at, r.rows.OK(), nil
}

func (r *seriesReader) addValues(key string, p point, kept bool) {
	for i, column := range r.values {
		p.value = r.value(column, &r.units[i])
		if r.isUsage && (!kept || math.IsNaN(p.value)) {
			p.value = 0 // a bucket with no usage, or none that passes the filters, is a known zero
		}
		r.setLengths(&p, r.units[i])
		if r.rows.OK() {
			r.series.add(key+string(rune(i)), p)
		}
	}
}

func (r *seriesReader) addToPool(p point) {
	values := make([]float64, len(r.values))
	for i, column := range r.values {
		values[i] = r.value(column, &r.units[i])
		if isKnown(values[i]) {
			p.value += values[i]
		}
	}
	r.setLengths(&p, r.units[0])
	if r.rows.OK() {
		r.pool.add(p, values)
	}
}

func (r *seriesReader) setLengths(p *point, unit valueUnit) {
	p.input, p.output = r.meanLength(r.input, p.value, unit), r.meanLength(r.output, p.value, unit)
	if p.input > 0 {
		r.series.inputTokens += p.value * p.input
		r.series.cachedTokens += p.value * r.meanLength(r.cached, p.value, unit)
	}
	if r.sense.column >= 0 && unit.kind == countKind {
		if tokens, ok := r.rows.Float(r.sense.column); ok {
			r.sense.see(p.value, tokens)
		}
	}
}

func (r *seriesReader) isLowerBucket() bool {
	bound := r.rows.Cell(r.bucket)
	if len(bound) == 0 {
		return false
	}
	if infBucket.Match(bound) {
		r.hasInfBucket = true
		return false
	}
	r.hasBounds = true
	return true
}

func (r *seriesReader) finish() {
	if r.pool != nil && !r.pool.finish() {
		r.lessons.keepsColumns = true
	}
	r.learnLabels()
	r.describe()
	r.finishTokens()
	if r.hasBounds && !r.hasInfBucket {
		r.rows.FailAt(r.headerLine, diag.NotRequests, `these are a histogram's buckets, and only le="+Inf" `+
			"counts every request; export that one, or the histogram's _count")
	} else if r.hasBounds {
		r.warn(diag.ColumnsLeftOut,
			`The series are a histogram's buckets, so only le="+Inf" is read, which counts every request.`)
	}
	for _, unit := range r.units {
		r.series.headerKind = cmp.Or(r.series.headerKind, unit.kind)
	}
}
