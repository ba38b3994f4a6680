package ingest

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
)

// This file finds the timestamp's column by what it holds, where no name is a usual one.

const rowsSampled = 200

var (
	epochTime = regexp.MustCompile(`^(1[4-9]|2[01])\d{8}(\d{3}){0,3}(\.\d+)?$`) // from 2014 to 2039
	timeWords = []string{"t", "time", "ts", "timestamp", "at", "date", "epoch", "unix", "start", "offset"}
)

func isDateAndTime(cell string) bool {
	_, isDate := table.ParseDate(cell)
	return (isDate || table.NeedsOrder([]byte(cell))) && strings.Contains(cell, ":")
}

// holdsTimes reports whether cells are dates or, under a name for a time, epoch times or numbers that only rise.
// A duration does not only rise. A column that hardly changes is the start of something longer than a request.
func holdsTimes(header string, cells []string) bool {
	const fewestRising = 20
	all := func(is func(string) bool) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool { return !is(cell) })
	}
	words := wordsOf(lastPart(header))
	has := func(some ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(some, w) })
	}
	changes := len(slices.Compact(slices.Clone(cells))) - 1
	switch {
	case changes <= 0 || 10*changes < len(cells):
		return false
	case all(isDateAndTime):
		return true
	case !has(timeWords...):
		return false
	case all(epochTime.MatchString):
		return true
	}
	var numbers []float64
	for _, cell := range cells {
		if x, err := strconv.ParseFloat(cell, 64); err == nil {
			numbers = append(numbers, x)
		}
	}
	// Results that are written as they finish may have rising latencies, but none of zero.
	return len(numbers) == len(cells) && changes >= fewestRising && slices.IsSorted(numbers) && numbers[0] == 0 &&
		!has("total", "cumulative", "wait", "queue")
}

// onlyTimeColumn returns the name of the one column of times, or nothing.
func onlyTimeColumn(header []string, cellsOf func(column int) []string) (found string) {
	for i, name := range header {
		if !holdsTimes(name, cellsOf(i)) {
			continue
		}
		if found != "" {
			return ""
		}
		found = name
	}
	return found
}

// timeColumnInText looks below the first row that could be a header.
func timeColumnInText(head []byte) string {
	head = head[:bytes.LastIndexByte(head, '\n')+1]
	text := &textfile.File{Reader: bufio.NewReaderSize(bytes.NewReader(head), len(head))}
	rows := table.NewReader(text, '.', func(names []string) bool { return len(names) > 1 && !hasNumber(names) })
	if rows == nil {
		return ""
	}
	columns := make([][]string, min(len(rows.Header), maxColumns))
	for n := 0; n < rowsSampled && rows.Next(); n++ {
		for i := range columns {
			columns[i] = append(columns[i], string(rows.Cell(i)))
		}
	}
	return onlyTimeColumn(rows.Header[:len(columns)], func(i int) []string { return columns[i] })
}

func timeKeyIn(header []string, records []fields) string {
	return onlyTimeColumn(header, func(i int) (cells []string) {
		for _, record := range records[:min(len(records), rowsSampled)] {
			cells = append(cells, record[header[i]])
		}
		return cells
	})
}
