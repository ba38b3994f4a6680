package workbook_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/report/workbook"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// Every price is a multiple of %[1]v.
const wholeBudget = `confidence = 0.5
slo = { ttft = "20s", tpot = "200ms", attainment = 0.8 }
stress = { seeds = 0, growth = [] }
fleet.rollout.every = "30d"
fleet.spot.share = 0.25
price.h200 = { on_demand = %[4]v, reserved = %[2]v, spot = %[1]v, upfront = 0.25 }
price.b200 = { on_demand = %[8]v, spot = %[4]v }
commitment = [{ gpu = "h200", gpus = 3, price = %[2]v, months_left = 7, upfront = 0.5 }]
owned = [{ gpu = "b200", gpus = 1, annual_cost = %[8]v000 }]
offer = [{ gpu = "b200", price = %[5]v, term_months = 6 }]
cluster.h200.gpus = 16
forecast = { months = 2, monthly_growth_range = [0.1, 0.9], commit_every = 3 }
api.workload.b = { input_price = %[1]v, output_price = %[2]v, cached_input_price = 0, cached_share = 0.5 }
workload = [
  { name = "a", engines = ["h"], input_tokens = 4000, output_tokens = 1000, generate = { duration = "10m", rate = 0.3 } },
  { name = "b", engines = ["b"], input_tokens = 4000, output_tokens = 1000, generate = { duration = "10m", rate = 0.1 } },
  { name = "c", engines = ["h"], input_tokens = 4000, output_tokens = 1000, generate = { duration = "10m", rate = 0.1 } },
]
engine = [
  { name = "h", profile = "llama-70b-fp8-2xh200-vllm", fixed_costs = { operations = %[1]v000 } },
  { name = "b", profile = "llama-70b-fp8-b200-vllm" },
]
strategy = [{ kind = "hpa", target = 1, min = 1, scale_down_window = "60s" }]
`

func planAtPrices(t *testing.T, factor int) (*plan.Plan, *excelize.File) {
	var multiples []any
	for i := 1; i <= 8; i++ {
		multiples = append(multiples, i*factor)
	}
	s := testkit.Must(load.Text("s", fmt.Appendf(nil, wholeBudget, multiples...), nil))
	p := testkit.Must(plan.Run(t.Context(), s.Spec, plan.Options{Jobs: 2}))
	if err := p.Extend(t.Context(), plan.Options{Jobs: 2}); err != nil {
		t.Fatal(err)
	}
	return p, testkit.Must(excelize.OpenReader(bytes.NewReader(testkit.Must(workbook.Write(p.Plan))), excelize.Options{RawCellValue: true}))
}

// eachCell visits every cell that has a value.
func eachCell(book *excelize.File, visit func(sheet, cell, value string, isFormula bool)) {
	for _, sheet := range book.GetSheetList() {
		for r, row := range testkit.Must(book.GetRows(sheet)) {
			for c, value := range row {
				cell := testkit.Must(excelize.CoordinatesToCellName(c+1, r+1))
				visit(sheet, cell, value, testkit.Must(book.GetCellFormula(sheet, cell)) != "")
			}
		}
	}
}

// agrees compares every formula of a book, as some recalculation has it, with the value that the plan stored.
func agrees(t *testing.T, stored *excelize.File, at func(sheet, cell string) string, within float64, skip string) {
	eachCell(stored, func(sheet, cell, value string, isFormula bool) {
		if !isFormula || sheet == skip {
			return
		}
		want, err := strconv.ParseFloat(value, 64)
		got, _ := strconv.ParseFloat(at(sheet, cell), 64)
		if err == nil && math.Abs(got-want) > within || err != nil && at(sheet, cell) != value {
			t.Errorf("%s!%s is %q, want %s", sheet, cell, at(sheet, cell), value)
		}
	})
}

func TestLibreOfficeAgreesOnTheWholeBudget(t *testing.T) {
	testkit.Long(t)
	p, stored := planAtPrices(t, 1)
	var doc struct {
		Budget struct {
			Outlook struct{ P10, P50, P90 float64 }
			Cash    float64
		}
	}
	if err := json.Unmarshal(testkit.Must(p.JSON()), &doc); err != nil {
		t.Fatal(err)
	}
	open := func() *excelize.File {
		return testkit.Must(excelize.OpenReader(bytes.NewReader(testkit.Must(workbook.Write(p.Plan)))))
	}
	at, o := recalculate(t, open()), doc.Budget.Outlook
	for cell, want := range map[string]float64{"B2": o.P50, "B3": o.P10, "B4": o.P90, "B5": doc.Budget.Cash} {
		if got, _ := strconv.ParseFloat(at("Budget", cell), 64); math.Abs(got-want) > 0.001 || o.P10 >= o.P90 {
			t.Errorf("Budget!%s is %v, and the JSON has %v", cell, got, want)
		}
	}
	agrees(t, stored, at, 0.021, "")

	// If all prices are tripled, no choice changes. So typing them in must give what planning with them does.
	_, tripled := planAtPrices(t, 3)
	book := open()
	eachCell(tripled, func(sheet, cell, value string, _ bool) {
		style := testkit.Must(tripled.GetStyle(testkit.Must(tripled.GetCellStyle(sheet, cell))))
		if price, err := strconv.ParseFloat(value, 64); err == nil && style.Font != nil && style.Font.Color == "0000FF" {
			if err := book.SetCellValue(sheet, cell, price); err != nil {
				t.Fatal(err)
			}
		}
	})
	at = recalculate(t, book)
	agrees(t, tripled, at, 0.2, "Bridge") // some of whose steps stay as planned
	last := fmt.Sprint("C", len(testkit.Must(tripled.GetRows("Bridge"))))
	if at("Bridge", last) != at("Budget", "B5") {
		t.Errorf("the bridge ends at %s, and the cash is %s", at("Bridge", last), at("Budget", "B5"))
	}
}
