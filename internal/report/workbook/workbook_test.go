package workbook_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/report/workbook"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

const everyKindOfCost = `slo = { ttft = "20s", attainment = 0.9 }
fleet.rollout.every = "30d"
price.h200 = { on_demand = 4, reserved = 2.5, spot = 2 }
price.b200 = { on_demand = 9, reserved = 7, spot = 5 }
workload = [
  { name = "=1+1", input_tokens = 4000, output_tokens = 2000, generate = { duration = "1h", rate = 1 } },
  { name = "b", input_tokens = 4000, output_tokens = 2000, generate = { duration = "2h", rate = 0.5 } },
]
engine = [
  { name = "h", profile = "llama-70b-fp8-2xh200-vllm", fixed_costs = { operations = 1234.56 } },
  { name = "b", profile = "llama-70b-fp8-b200-vllm" },
]
strategy = [
  { name = "static", kind = "static", replicas = 4, fleet.spot.share = 0.5 },
  { name = "hpa", kind = "hpa", target = 30, min = 1, scale_down_window = "60s" },
]
`

// recalculate has LibreOffice work out every formula. Setting a formula drops its stored value, so none can be passed on.
func recalculate(t *testing.T, book *excelize.File) func(sheet, cell string) string {
	program := os.Getenv("SURGEPLAN_SOFFICE")
	if program == "" {
		t.Skip("SURGEPLAN_SOFFICE does not name LibreOffice's soffice")
	}
	for _, sheet := range book.GetSheetList() {
		for r, row := range testkit.Must(book.GetRows(sheet)) {
			for c := range row {
				cell := testkit.Must(excelize.CoordinatesToCellName(c+1, r+1))
				if formula := testkit.Must(book.GetCellFormula(sheet, cell)); formula != "" {
					if err := errors.Join(book.SetCellValue(sheet, cell, nil), book.SetCellFormula(sheet, cell, formula)); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	}
	folder := t.TempDir()
	if err := book.SaveAs(filepath.Join(folder, "book.xlsx")); err != nil {
		t.Fatal(err)
	}
	convert := exec.CommandContext(t.Context(), program, "-env:UserInstallation=file://"+folder+"/user", "--headless", "--convert-to", "xlsx", "--outdir", "out", "book.xlsx")
	convert.Dir = folder
	if said, err := convert.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	out := testkit.Must(excelize.OpenFile(filepath.Join(folder, "out", "book.xlsx"), excelize.Options{RawCellValue: true}))
	return func(sheet, cell string) string { return testkit.Must(out.GetCellValue(sheet, cell)) }
}

func TestLibreOfficeAgreesWithTheJSON(t *testing.T) {
	p := testkit.Must(plan.Run(t.Context(), testkit.Must(load.Text("s", []byte(everyKindOfCost), nil)).Spec, plan.Options{Jobs: 2})).Plan
	type costed struct {
		Engine string
		Annual float64 `json:"annual_cost"`
	}
	var want struct {
		Results []costed
		Budget  costed
	}
	if err := json.Unmarshal(testkit.Must(p.JSON()), &want); err != nil {
		t.Fatal(err)
	}
	book := testkit.Must(excelize.OpenReader(bytes.NewReader(testkit.Must(workbook.Write(p)))))
	at := recalculate(t, book)
	near := func(sheet, cell string, want, within float64) {
		if got, err := strconv.ParseFloat(at(sheet, cell), 64); err != nil || math.Abs(got-want) > within {
			t.Errorf("%s!%s is %q, want %v", sheet, cell, at(sheet, cell), want)
		}
	}
	for i, r := range want.Results {
		near("Costs", fmt.Sprint("F", i+2), r.Annual, 0.001)
	}
	near("Costs", "E2", 1, 0)
	near("Summary", "C5", want.Budget.Annual, 0.001)
	if got := at("Costs", "A2"); got != "=1+1" || at("Summary", "B2") != p.Workloads[0].Recommended().Label() {
		t.Errorf("the name is %q, and the cheapest %q", got, at("Summary", "B2"))
	}

	// The winner's GPU at a hundred times its price loses.
	winner := want.Results[0].Engine
	if err := book.SetSheetRow("Prices", map[string]string{"h": "B2", "b": "B3"}[winner], &[]any{400, 250, 200}); err != nil {
		t.Fatal(err)
	}
	if got := recalculate(t, book)("Summary", "B2"); got[:1] == winner || !strings.Contains(got, " with ") {
		t.Errorf("the cheapest is still %q", got)
	}
}

func TestLibreOfficeRanksByTheMedian(t *testing.T) {
	s := testkit.Must(load.Text("s", []byte(everyKindOfCost), []string{"price.h200.reserved=", "price.b200.reserved="})).Spec
	p := testkit.Must(plan.Run(t.Context(), s, plan.Options{Jobs: 2})).Plan
	w := p.Workloads[0]
	w.Confidence = 0.9
	for _, r := range w.Rows {
		r.Outlook = &results.Outlook{Hold: 0.5, Annual: results.CostRange{P50: 2000_00}}
	}
	// Both hold, and the one that costs more on the trace has the lower median.
	h, b := w.Row("h", "static"), w.Row("b", "static")
	h.Outlook = &results.Outlook{Hold: 0.95, Annual: results.CostRange{P50: 101234_56}}
	b.Outlook = &results.Outlook{Hold: 0.92, Annual: results.CostRange{P50: 90000_00}}
	p.Finish()
	book := testkit.Must(excelize.OpenReader(bytes.NewReader(testkit.Must(workbook.Write(p)))))
	// Half the price halves all of h's median but its fixed 1,234.56, which puts it first.
	if err := book.SetSheetRow("Prices", "B2", &[]any{2, nil, 1}); err != nil {
		t.Fatal(err)
	}
	stored := testkit.Must(book.GetCellValue("Summary", "B2"))
	at := recalculate(t, book)
	got := []string{stored, at("Summary", "B2"), at("Summary", "G2"), at("Summary", "H2"), at("Costs", "T2"), at("Costs", "E2")}
	if want := "b with static|h with static|0.95|51234.56|90000|2"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestAPriceThatWasNotGivenIsBlankAndCostsNothing(t *testing.T) {
	s := testkit.Must(load.Text("s", []byte(everyKindOfCost), []string{"price.h200.reserved=", "price.b200.reserved="})).Spec
	p := testkit.Must(plan.Run(t.Context(), s, plan.Options{Jobs: 2})).Plan
	book := testkit.Must(excelize.OpenReader(bytes.NewReader(testkit.Must(workbook.Write(p)))))
	if price := testkit.Must(book.GetCellValue("Prices", "C2")); price != "" {
		t.Errorf("the price is %q", price)
	}
	if got := recalculate(t, book)("Costs", "L2"); got != "0" {
		t.Errorf("reserved GPUs cost %q", got)
	}
}
