package workbook

import (
	"archive/zip"
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Number formats.
const (
	money = "#,##0.00"
	rate  = "#,##0.0000"
	count = "#,##0"
	share = "0.00%"
)

// style is a cell's style.
type style struct {
	format            string
	bold, wrap, input bool
}

// cell is a value, or a formula with the value that it has now, for readers that do not calculate.
type cell struct {
	value   any
	formula string
	style
}

// text is stored as a string, so no name can become a formula.
func text(s string) cell { return cell{value: s} }

func prose(s string) cell { return cell{value: s, style: style{wrap: true}} }

func number(x float64, format string) cell { return cell{value: x, style: style{format: format}} }

func input(x float64, format string) cell {
	return cell{value: x, style: style{format: format, input: true}}
}

func formula(f string, now any, format string) cell {
	return cell{value: now, formula: f, style: style{format: format}}
}

type column struct {
	name  string
	width float64
}

func col(name string, width float64) column { return column{name: name, width: width} }

// sheet is a table under one row of headings.
type sheet struct {
	name    string
	columns []column
	rows    [][]cell
}

func newSheet(name string, columns ...column) *sheet { return &sheet{name: name, columns: columns} }

// add appends a row.
func (s *sheet) add(cells ...cell) { s.rows = append(s.rows, cells) }

// next is the spreadsheet's number for the row that add will append.
func (s *sheet) next() int { return len(s.rows) + 2 }

// address names the cell of a column, counted from 0, in a row.
func address(column, row int) string {
	name, _ := excelize.CoordinatesToCellName(column+1, row) // it fails only beyond a sheet's size
	return name
}

func save(sheets ...*sheet) ([]byte, error) {
	file := excelize.NewFile()
	defer func() { _ = file.Close() }() // it only removes scratch files
	if err := file.SetSheetName("Sheet1", sheets[0].name); err != nil {
		return nil, err
	}
	styles := map[style]int{}
	for _, s := range sheets {
		if err := s.write(file, styles); err != nil {
			return nil, err
		}
	}
	if err := file.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}); err != nil {
		return nil, err
	}
	buffer, err := file.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return inOrder(buffer.Bytes())
}

// inOrder sorts an archive's files by name.
// excelize writes streamed sheets in a random order, and a plan must repeat to the byte.
func inOrder(archive []byte) ([]byte, error) {
	from, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	var sorted bytes.Buffer
	to := zip.NewWriter(&sorted)
	slices.SortFunc(from.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, file := range from.File {
		if err := to.Copy(file); err != nil {
			return nil, err
		}
	}
	err = to.Close()
	return sorted.Bytes(), err
}

func (s *sheet) write(file *excelize.File, styles map[style]int) error {
	if _, err := file.NewSheet(s.name); err != nil {
		return err
	}
	stream, err := file.NewStreamWriter(s.name)
	if err != nil {
		return err
	}
	var header []cell
	for i, c := range s.columns {
		if err := stream.SetColWidth(i+1, i+1, c.width); err != nil {
			return err
		}
		header = append(header, cell{value: c.name, style: style{bold: true, wrap: true}})
	}
	frozenHeader := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	if err := stream.SetPanes(frozenHeader); err != nil {
		return err
	}
	for i, row := range append([][]cell{header}, s.rows...) {
		values := make([]any, len(row))
		for j, c := range row {
			if _, known := styles[c.style]; !known {
				if styles[c.style], err = file.NewStyle(c.excel()); err != nil {
					return err
				}
			}
			values[j] = excelize.Cell{StyleID: styles[c.style], Formula: c.formula, Value: c.value}
		}
		if err := stream.SetRow("A"+strconv.Itoa(i+1), values); err != nil {
			return err
		}
	}
	return stream.Flush()
}

func (l style) excel() *excelize.Style {
	s := &excelize.Style{
		Font:      &excelize.Font{Bold: l.bold},
		Alignment: &excelize.Alignment{WrapText: l.wrap, Vertical: "top"},
	}
	if l.format != "" {
		s.CustomNumFmt = &l.format
	}
	if l.input {
		s.Font.Color = "0000FF" // blue on cream, as financial models mark their inputs
		s.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"FFF8DC"}}
	}
	return s
}
