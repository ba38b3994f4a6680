package bill

import (
	"maps"
	"math"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

var march = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

const day = 86400

const focus = `ChargePeriodStart,ChargePeriodEnd,ChargeCategory,ServiceCategory,ServiceName,ChargeDescription,` +
	`PricingQuantity,PricingUnit,BilledCost,EffectiveCost,BillingCurrency,CommitmentDiscountId,CommitmentDiscountStatus,` +
	`SkuPriceDetails,Tags
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,Usage,Compute,VMs,On demand p5.48xlarge,2,Hours,100,100,USD,NULL,NULL,,"{""team"":""ml""}"
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,Usage,Compute,VMs,Large machine,3,Hours,0,60,USD,c1,Used,"{""GpuCount"":4}","{""team"":""ml""}"
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,Usage,Compute,Savings,Unused plan,1,Hours,0,20,USD,c1,Unused,,
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,Usage,Compute,Savings,Unused plan,1,Hours,0,7,USD,c2,Unused,,
2026-03-01T12:00:00Z,2026-03-02T12:00:00Z,Usage,Compute,VMs,NVIDIA H100 80GB,10,GPU-Hours,50,50,USD,,,,"{""team"":""research""}"
2026-03-01T00:00:00Z,2027-03-01T00:00:00Z,Purchase,Compute,Savings,H100 plan,1,Units,36500,0,USD,c1,,,
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,Usage,Storage,Disks,Disk of an H100 machine,24,Hours,11,11,USD,,,,
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,Usage,Compute,VMs,g6e.xlarge,5,Hours,13,13,USD,,,,
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,Credit,Compute,VMs,Promotion on H100,,,-30,-30,USD,,,,
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,Tax,Compute,VMs,VAT on H100,,,17,17,USD,,,,
2026-02-28T00:00:00Z,2026-03-01T00:00:00Z,Usage,Compute,VMs,On demand p5.48xlarge,4,Hours,200,200,USD,,,,
`

func firstDay(t *testing.T, text string, o Options) (Statement, error) {
	o.Currency, o.GPUs = "USD", []string{"h100"}
	b, err := Read([]string{testkit.Write(t, "bill.csv", text)}, o)
	if err != nil {
		return Statement{}, err
	}
	return b.In(march, day)
}

func sums(s Statement) (dollars, gpuHours float64) {
	for _, l := range s.Lines {
		dollars += l.Dollars
		gpuHours += l.Hours * l.Size
	}
	return dollars, gpuHours
}

func TestAFocusBillCountsOnlyThePlansGPUsInThePeriod(t *testing.T) {
	s := testkit.Must(firstDay(t, focus, Options{}))
	if dollars, hours := sums(s); dollars != 100+60+20+50/2 || hours != 2*8+3*4+10/2 {
		t.Errorf("$%v for %v GPU-hours", dollars, hours)
	}
	want := map[string]float64{
		"other periods": 200 + 50/2, "other services": 11 + 7, "other types of GPU": 13, "credits": -30, "tax": 17,
		"purchases, which count as they are used": 100,
	}
	if !maps.EqualFunc(s.LeftOut, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("left out: %v", s.LeftOut)
	}
	for want, o := range map[float64]Options{
		100 + 60 + 20:                    {Where: []string{"Tags.team=ml"}},
		100 + 60 + 20 + 25 + 11 + 7 + 13: {All: true},
	} {
		if dollars, _ := sums(testkit.Must(firstDay(t, focus, o))); dollars != want {
			t.Errorf("%+v gives $%v, want %v", o, dollars, want)
		}
	}
}

func TestPlainBillsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"cost\n1200.5\n",
		"start,end,gpu,cost\n2026-03-01,2026-03-03,H100,2401\n",
		"date,cost\n2026-02-28,9\n2026-03-01,1200.50\n2026-03-02,9\n",
		"month,cost\n2026-03,37215.5\n",
		"start,end,cost\n2026-03-01,2026-03-31,37215.5\n",
		"BillingPeriodStart,BillingPeriodEnd,BilledCost\n2026-03-01,2026-04-01,37215.5\n",
		"category,cost\nGPUs,1200.5\nStorage,3\n",
		"Invoice 7\n\nItem,Amount\n8x H100,\"$1,230.50\"\nRefund of GPU time,($30.00)\nStorage,$5.00\nTotal,\"$1,205.50\"\n",
		"Date;Cost\n2026-03-01;1.200,50 USD\n",
		"timestamp,cost\n0,600.25\n43200,600.25\n86400,9\n",
	} {
		s, err := firstDay(t, text, Options{})
		if dollars, _ := sums(s); err != nil || math.Abs(dollars-1200.5) > 1e-9 {
			t.Errorf("%q gives $%v, %v", text, dollars, err)
		}
	}
}

func TestABillThatCannotBeUsedSaysWhy(t *testing.T) {
	for text, fragment := range map[string]string{
		"date,hours\n2026-03-01,4\n":                       "no column of costs",
		"cost\n":                                           "no rows",
		"cost\n12\nlots\n":                                 "bill.csv:3",
		"cost,currency\n12,EUR\n":                          "nothing is converted",
		"cost\n€12\n":                                      "nothing is converted",
		"date,cost\n01/03/2026,12\n":                       "--date-order",
		"start,end,cost\n2026-02-01,2026-03-01,12\n":       "give the bill of the whole period",
		"service,cost\nMachines,12\nLogs,3\n":              "--bill-where",
		"gpu,cost\nA100,12\n":                              "only for other types of GPU",
		"start,end,cost\n2026-03-02,2026-03-01T00:00Z,1\n": "swap them",
	} {
		_, err := firstDay(t, text, Options{})
		testkit.BadInput(t, err, fragment)
	}
}

func TestMachinesAreFoundByTheirNames(t *testing.T) {
	for text, want := range map[string]machine{
		"USE1-BoxUsage:p5en.48xlarge":          {true, "h200", 8},
		"ml.g6e.12xlarge":                      {true, "l40s", 4},
		"p4de.24xlarge":                        {true, "a100-80gb", 8},
		"Standard_ND96isr_H100_v5":             {true, "h100", 0},
		"gpu_8x_h100_sxm5":                     {true, "h100", 8},
		"Nvidia H100 80GB GPU running in Iowa": {true, "h100", 0},
		"GPU instance":                         {true, "", 0},
		"m5.4xlarge":                           {},
	} {
		if got := describe([]string{text}, []string{"h100", "a100-80gb"}); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func FuzzBill(f *testing.F) {
	f.Add(focus)
	f.Add("date,gpu_hours,cost\n2026-03-01,4,\"($1,200.50)\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := firstDay(t, text, Options{})
		if dollars, hours := sums(s); err == nil && (math.IsNaN(dollars+hours) || math.IsInf(dollars+hours, 0)) {
			t.Errorf("$%v for %v GPU-hours", dollars, hours)
		}
	})
}
