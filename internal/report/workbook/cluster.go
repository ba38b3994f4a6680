package workbook

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

// cluster has each GPU type against its quota, how the workloads fare together, and when each quota runs out.
func (b *book) cluster() *sheet {
	s := newSheet("Cluster", col("GPU", 26), col("Quota", 26), col("Peak", 14), col("Smallest quota that holds", 14),
		col("To spare", 14), col("", 14))
	quotaRows := map[string]int{}
	for _, g := range b.Cluster.Types {
		cells := []cell{text(strings.ToUpper(g.GPU)), text("none"), number(float64(g.Peak), count)}
		if g.Quota > 0 {
			quotaRows[g.GPU], cells[1] = s.next(), input(float64(g.Quota), count)
			cells = append(cells, number(float64(g.Smallest), count),
				formula(fmt.Sprintf("B%d-D%[1]d", s.next()), g.Quota-g.Smallest, count))
		}
		s.add(cells...)
	}
	s.add()
	s.add(heading("Workload"), heading("Runs"), heading("In SLO together"), heading("In SLO alone"),
		heading("Meets the SLO"), heading("GPU-hours waited for"))
	for _, t := range b.Cluster.Tenants {
		s.add(text(t.Workload.Name), prose(t.Label()+" ("+phrase.SettingsWithMax(t.Row)+")"),
			number(t.Run.Requests.Attainment(), share), number(t.Alone.Requests.Attainment(), share),
			text(yesOrNo(t.Meets())), number(t.Waited/units.Hour, money))
	}
	if b.Forecast != nil && len(b.Forecast.Quotas) > 0 {
		s.add()
		b.addQuotaOutlooks(s, quotaRows)
	}
	return s
}

func (b *book) addQuotaOutlooks(s *sheet, quotaRows map[string]int) {
	header := []cell{heading("GPUs needed, by month"), heading("Growth a month"), heading("Runs out in month")}
	for month := 1; month <= b.horizon(); month++ {
		header = append(header, cell{value: month, style: style{bold: true}})
	}
	s.add(header...)
	for _, q := range b.Forecast.Quotas {
		for _, c := range q.Cases {
			month := runsOut(c, s.next(), quotaRows[q.GPU])
			cells := []cell{text(strings.ToUpper(q.GPU)), number(c.Growth, share), month}
			for _, gpus := range c.Needed {
				cells = append(cells, number(float64(gpus), count))
			}
			s.add(cells...)
		}
	}
}

// runsOut finds the first month of a row whose need is above the quota.
func runsOut(c results.QuotaCase, row, quotaRow int) cell {
	const firstColumn = 3
	needs := address(firstColumn, row) + ":" + address(firstColumn+len(c.Needed)-1, row)
	// The first such month has the most months from it to the end.
	f := fmt.Sprintf(`IF(MAX(%s)>B%d,%d-SUMPRODUCT(MAX((%[1]s>B%[2]d)*(%[4]d-COLUMN(%[1]s)))),"never")`,
		needs, quotaRow, len(c.Needed)+1, len(c.Needed)+1+firstColumn)
	if !c.RunsOut.Known() {
		return formula(f, "never", count)
	}
	return formula(f, float64(c.RunsOut), count)
}
