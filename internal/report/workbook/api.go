package workbook

import (
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
)

// api prices each workload's tokens, and lists what each move does to the budget.
func (b *book) api() *sheet {
	price := func(name string) column { return col(b.in(name+", for a million"), 14) }
	s := newSheet("API", col("Workload", 40), col("Million input tokens a year", 16),
		col("Million output tokens a year", 16),
		col("Cached share", 10), price("Input"), price("Cached input"), price("Output"),
		col(b.in("A year at today's traffic"), 16))
	for _, w := range b.Workloads {
		if a := w.API; a != nil {
			millions := func(tokens int64) cell { return number(float64(tokens)*w.TracesAYear()/1e6, money) }
			f := strings.ReplaceAll("ROUND(B{}*(E{}+D{}*(F{}-E{}))+C{}*G{},2)", "{}", strconv.Itoa(s.next()))
			s.add(text(w.Name), millions(w.Totals.Input), millions(w.Totals.Output), input(a.CachedShare, share),
				input(a.Price.Input, rate), input(a.Price.CachedInput, rate),
				input(a.Price.Output, rate), dollars(f, a.Annual))
		}
	}
	s.add()
	s.add(heading("Sent to the API, as planned"), heading(b.in("The whole budget")), heading(b.in("Change")))
	for _, m := range b.Moves() {
		s.add(text(phrase.Sentence(phrase.Moved(m))), planned(m.Budget), planned(m.Change))
	}
	return s
}
