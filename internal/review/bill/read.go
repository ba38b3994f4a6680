package bill

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
)

// The names of the columns, the preferred first. FOCUS's lead each list.
var (
	costColumns = strings.Fields(`effectivecost amortizedcost amortisedcost billedcost cost totalcost amount total
		costusd amountusd usd`)
	startColumns = strings.Fields(`chargeperiodstart start startdate periodstart from timestamp date day time month
		billingperiodstart`)
	endColumns = strings.Fields("chargeperiodend end enddate periodend to billingperiodend")
	// describingColumns may name a GPU. Tags and resources' names are left out, since users call anything after one.
	describingColumns = strings.Fields(`skupricedetails chargedescription skumeter skuid skupriceid resourcetype
		servicename xskumetername xskumetersubcategory xskudescription xusagetype
		gpu gputype instancetype description sku item product service category`)
)

// columns holds their indexes, each -1 if the file lacks it.
type columns struct {
	cost, billed, currency, start, end               int
	category, service, serviceCategory               int
	commitment, commitmentStatus, reservationStatus  int
	quantity, unit, gpuHours, hours, gpus, unitPrice int
	describing                                       []int
}

func findColumns(r *table.Reader) columns {
	c := columns{
		cost: r.Column(costColumns...), billed: r.Column("billedcost"),
		currency: r.Column("billingcurrency", "currency"),
		start:    r.Column(startColumns...), end: r.Column(endColumns...),
		category: r.Column("chargecategory", "category"), service: r.Column("servicename", "service", "category"),
		serviceCategory: r.Column("servicecategory"), commitment: r.Column("commitmentdiscountid"),
		commitmentStatus:  r.Column("commitmentdiscountstatus"),
		reservationStatus: r.Column("capacityreservationstatus"),
		quantity:          r.Column("pricingquantity", "consumedquantity", "quantity"),
		unit:              r.Column("pricingunit", "consumedunit", "unit"),
		gpuHours:          r.Column("gpuhours"), hours: r.Column("hours"), gpus: r.Column("gpus"),
		unitPrice: r.Column("pricepergpuhour", "price"),
	}
	if c.end >= 0 && r.Names[c.end] == "billingperiodend" && c.start >= 0 && r.Names[c.start] != "billingperiodstart" {
		c.end = -1 // the rows are shorter than the invoice
	}
	for _, name := range describingColumns {
		if i := r.Column(name); i >= 0 {
			c.describing = append(c.describing, i)
		}
	}
	return c
}

// rows reads one file.
type rows struct {
	*table.Reader
	columns
	options  Options
	filters  []filter
	dates    table.Dates
	machines map[string]machine // by the text that describes them
}

func (b *Bill) readFile(path string) error {
	file, err := textfile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if bytes.HasPrefix(file.Head(), []byte("PAR1")) || bytes.HasPrefix(file.Head(), []byte("PK")) {
		return diag.At(path, 0).Errorf(diag.UnknownFormat, "is not text; export the bill as CSV, with or without gzip")
	}
	decimal := map[string]byte{"point": '.', "comma": ','}[b.options.Decimal]
	reader := table.NewReader(file, decimal, func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(costColumns, name) })
	})
	if reader == nil {
		return diag.At(path, 1).Errorf(diag.BadColumn, "has no column of costs; give a FOCUS export with "+
			"EffectiveCost, or a CSV with the header start,end,gpu,gpu_hours,cost")
	}
	r := &rows{Reader: reader, columns: findColumns(reader), options: b.options, machines: map[string]machine{}}
	r.dates.DayFirst = b.options.DateOrder == "day-first"
	if r.filters, err = parseFilters(reader, b.options.Where); err != nil {
		return err
	}
	b.amortised = r.cost != r.billed
	if !slices.Contains(r.Names, "chargeperiodstart") {
		r.RejectNear("start", "gpu_hours", "currency")
	}
	if !b.amortised && r.category >= 0 {
		b.Warnings.AddOnce(diag.At(path, 0).Warningf(diag.BillRead, "The bill has no EffectiveCost, so BilledCost is "+
			"used, which leaves out hours that were paid for in advance."))
	}
	for r.Next() {
		if !r.isTotal() {
			b.add(r.charge())
		}
	}
	return r.Err()
}

// text returns a cell, or nothing if the file lacks the column or the cell says that it has no value.
func (r *rows) text(column int) string {
	if column < 0 || r.Blank(column) {
		return ""
	}
	return string(r.Cell(column))
}

var total = regexp.MustCompile(`(?i)^(grand |sub-?)?totals?:?$`)

// isTotal finds the sum that a spreadsheet has below its rows.
func (r *rows) isTotal() bool { return total.Match(r.Cell(0)) }

func (r *rows) charge() charge {
	c := charge{dollars: r.money(r.cost)}
	c.billed = c.dollars
	if r.text(r.billed) != "" {
		c.billed = r.money(r.billed)
	}
	r.checkCurrency(r.text(r.currency))
	c.start, c.end = r.period()
	c.category, c.service = strings.ToLower(r.text(r.category)), textfile.OneLine(r.text(r.service))
	c.commitment = r.text(r.commitment)
	c.unused = strings.EqualFold(r.text(r.commitmentStatus), "unused") ||
		strings.EqualFold(r.text(r.reservationStatus), "unused")
	c.filtered = slices.ContainsFunc(r.filters, func(f filter) bool { return !f.passes(r) })
	c.machine = r.machine()
	r.readHours(&c)
	return c
}

func (r *rows) money(column int) float64 {
	const largest = 1e13
	value, currency, ok := r.Money(column)
	if !ok || value > largest || value < -largest {
		r.FailCell(column, "an amount such as 1200.50")
	}
	r.checkCurrency(currency)
	return value
}

func (r *rows) checkCurrency(given string) {
	own := r.options.Currency
	otherDollar := given == "$" && strings.HasSuffix(string(own), "D")
	if given != "" && !strings.EqualFold(given, string(own)) && given != own.Symbol() && !otherDollar {
		r.Fail(diag.BadFile, "the bill is in %.8q and the plan is in %s, and nothing is converted; "+
			"convert the bill, or plan in its currency", given, own)
	}
}

var month = regexp.MustCompile(`^\d{4}-\d\d$`)

// period returns a row's start and its end, which is not part of it. Either is zero if the row does not say.
func (r *rows) period() (start, end time.Time) {
	if text := r.text(r.start); month.MatchString(text) {
		if start, err := time.Parse("2006-01", text); err == nil {
			return start, start.AddDate(0, 1, 0)
		}
	}
	start, end = r.date(r.start), r.date(r.end)
	if !end.IsZero() && start.IsZero() {
		r.Fail(diag.BadColumn, "the bill has an end but no start; name that column start")
	}
	if start.Day() == 1 && end.Equal(start.AddDate(0, 1, -1)) {
		end = end.AddDate(0, 0, 1) // an invoice names the last day of its month
	}
	if end.Before(start) && !end.IsZero() {
		r.FailRow("%s is before %s; swap them", r.Title(r.end), r.Title(r.start))
	}
	return start, end
}

func (r *rows) date(column int) time.Time {
	if column < 0 {
		return time.Time{}
	}
	cell := r.Cell(column)
	if nanoseconds, ok := r.dates.Parse(cell); ok {
		if table.NeedsOrder(cell) && r.options.DateOrder == "" {
			r.Fail(diag.AmbiguousFile, "%q may have the day or the month first; "+
				"pass --date-order day-first or month-first", cell)
		}
		return time.Unix(0, nanoseconds).UTC()
	}
	const latest = 1e10 // seconds since 1970; a smaller number may count from the start of the traffic
	if seconds, ok := r.Float(column); ok && seconds >= 0 && seconds < latest {
		return time.Unix(int64(seconds), 0).UTC()
	}
	r.FailCell(column, "a date such as 2026-03-01 or 2026-03-01T14:00:00Z")
	return time.Time{}
}

var (
	hourUnit = regexp.MustCompile(`(?i)^(1 )?((gpu|instance|node|server|vm)[- _]?)?(h|hrs?|hours?)$`)
	gpuUnit  = regexp.MustCompile(`(?i)gpu`)
)

// readHours finds how long a row's machines ran, and where the row says so, how many GPUs each has.
func (r *rows) readHours(c *charge) {
	unit := r.text(r.unit)
	switch {
	case r.text(r.gpuHours) != "":
		c.hours, c.timed, c.size = r.number(r.gpuHours), true, 1
	case r.text(r.hours) != "":
		c.hours, c.timed = r.number(r.hours), true
	case r.text(r.quantity) != "" && (r.unit < 0 || hourUnit.MatchString(unit)):
		c.hours, c.timed = r.number(r.quantity), true
		if gpuUnit.MatchString(unit) {
			c.size = 1
		}
	case r.text(r.unitPrice) != "" && r.money(r.unitPrice) > 0:
		c.hours, c.timed, c.size = c.dollars/r.money(r.unitPrice), true, 1
	}
	if c.size != 1 && r.text(r.gpus) != "" {
		c.size = r.number(r.gpus)
	}
}

func (r *rows) number(column int) float64 {
	const largest = 1e12
	value, ok := r.Float(column)
	if !ok || value > largest || value < -largest {
		r.FailCell(column, "a number")
	}
	return value
}
