package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Cron is KEDA's trigger of that name.
type Cron struct {
	Start, End string // five fields each, which CheckCron passes
	Zone       *time.Location
	Replicas   int
}

var cronParser = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// CheckCron reports an expression that cannot be read, or never comes round.
func CheckCron(text string) error {
	const fix = `write five fields, such as "0 8 * * 1-5"`
	if len(strings.Fields(text)) != 5 {
		return fmt.Errorf("%q is not a cron expression; %s", text, fix)
	}
	schedule, err := cronParser.Parse(text)
	if err != nil {
		return fmt.Errorf("%q is not a cron expression (%w); %s", text, err, fix)
	}
	if schedule.Next(Undated).IsZero() {
		return fmt.Errorf("%q names a date that does not exist; %s", text, fix)
	}
	return nil
}

// Cron returns a trigger's replicas over the run.
// As in KEDA, it is active whenever its next end comes before its next start.
func (r Run) Cron(c Cron) (steps autoscale.Schedule) {
	starts, _ := cronParser.Parse(c.Start) // checked when it was read
	ends, _ := cronParser.Parse(c.End)
	for at := r.Start.In(c.Zone); !at.IsZero() && !at.After(r.At(r.Span)); {
		next, replicas := starts.Next(at), 0
		if end := ends.Next(at); end.Before(next) {
			next, replicas = end, c.Replicas
		}
		steps = steps.Then(at.Sub(r.Start).Seconds(), replicas)
		at = next
	}
	return steps
}

// atOneTime matches an expression for one time of day, on every day or on weekdays.
var atOneTime = regexp.MustCompile(`^(\d\d?) +(\d\d?) +\* +\* +(\*|1-5)$`)

// Words describes a trigger that holds for the same hours of every day or weekday, as "4 from 08:00 to 20:00 UTC".
func (c Cron) Words() (words string, ok bool) {
	hours, ok := c.Hours()
	return fmt.Sprint(c.Replicas, " ", hours), ok
}

// Hours is Words without the replicas.
func (c Cron) Hours() (words string, ok bool) {
	start, end := atOneTime.FindStringSubmatch(c.Start), atOneTime.FindStringSubmatch(c.End)
	if start == nil || end == nil || start[3] != end[3] {
		return "", false
	}
	from, to := fmt.Sprintf("%02s:%02s", start[2], start[1]), fmt.Sprintf("%02s:%02s", end[2], end[1])
	words = fmt.Sprintf("from %s to %s %s", from, to, c.Zone)
	if start[3] == "*" {
		return words, true
	}
	return words + " on weekdays", from < to // or else it would hold over the weekend too
}
