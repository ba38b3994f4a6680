package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/traces/internal/records"
)

const prometheusKeys = `"resultType"\s*:|"errorType"\s*:\s*"(bad_data|execution|timeout)"|` +
	`"values"\s*:\s*\[\s*\[\s*[\d.]+\s*,\s*"`

// openPrometheus gives each sample a row, with a column for each metric's name and for each label.
func openPrometheus(s *source) error {
	results, err := prometheusResults(s)
	if err != nil {
		return err
	}
	header := []string{"timestamp", "series"}
	column := func(name string) int {
		if !slices.Contains(header, name) {
			header = append(header, name)
		}
		return slices.Index(header, name)
	}
	var rows [][]string
	for _, result := range results {
		labels := fields{}.add("", result.At("metric").Value, 1)
		value := column(cmp.Or(labels["__name__"], "value"))
		shared := make([]string, len(header), len(header)+len(labels))
		shared[1] = fmt.Sprint(labels)
		for _, name := range slices.Sorted(maps.Keys(labels)) {
			if name != "__name__" && name != "" {
				i := column(labelPrefix + name)
				shared = shared[:len(header)]
				shared[i] = labels[name]
			}
		}
		for _, point := range result.At("values").Items() {
			row := slices.Clone(shared)
			row[0] = cellOf(point.Item(0))
			row[value] = cellOf(point.Item(1))
			rows = append(rows, row)
		}
	}
	s.serve(header, rows)
	return nil
}

func prometheusResults(s *source) (results []jsonfile.Node, _ error) {
	pages, err := records.Documents(s.text)
	if err != nil {
		return nil, err
	}
	for _, page := range pages {
		if page.At("status").Text() == "error" {
			return nil, s.at(1).Errorf(diag.NoTraffic, "this is an error from Prometheus, and holds no traffic; "+
				"if the range had over 11,000 points, raise the step%s",
				diag.Advice(" or use `surgeplan trace pull`, which pages"))
		}
		if page.At("data.resultType", "resultType").Text() != "matrix" {
			return nil, s.at(1).Errorf(diag.NoTraffic,
				"this is the answer for one instant; save the reply of /api/v1/query_range")
		}
		results = append(results, page.At("data.result", "result").Items()...)
	}
	if len(results) == 0 {
		return nil, s.at(1).Errorf(diag.NoTraffic,
			"the query matched no series; check the metric's name, its labels and the time range")
	}
	return results, nil
}
