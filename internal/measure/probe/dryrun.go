package probe

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/units"
)

// typicalTokenRate is a round figure for a server's tokens a second, in and out. It only illustrates a volume.
const typicalTokenRate = 10_000

// Steps says what Run would do, and the most seconds that it could take.
func (o Options) Steps() (steps []string, longest float64) {
	add := func(format string, args ...any) { steps = append(steps, fmt.Sprintf(format, args...)) }
	underLoad := o.Budget.Seconds() + o.SuiteBudget.Seconds() + o.schemaBudget().Seconds()
	longest = underLoad
	startLimit := units.Duration(o.StartLimit.Seconds())
	if o.Launch != "" {
		longest += float64(o.Starts) * o.StartLimit.Seconds()
		add("Launch the engine %s, allowing each start %s.", units.Plural(o.Starts, "time"), startLimit)
	} else if o.Wait {
		longest += o.StartLimit.Seconds()
		add("Wait up to %s for the engine to start.", startLimit)
	}
	long := o.Lengths.longInput()
	wanted := max(3*mostSuitedOutput, o.Lengths.Output.High, o.Lengths.Output.Mean*5/4)
	output := (1 + outputSpread) * float64(min(wanted, longestOutput*mostSuitedOutput))
	add("For %s, send prompts of up to %s tokens for outputs of up to %s: closed loops from 1 client up to "+
		"the knee, five shares of a prefix, and Poisson loads. The server is saturated for part of that time. "+
		"Up to four prompts have %s tokens, if the context allows.", units.Duration(o.Budget.Seconds()),
		units.Count(long), units.Count(output), units.Count(chunkedShare*float64(long)))
	if o.Schema != nil {
		add("For %s, send short requests with the JSON schema and without it, in turn, up to %d at once.",
			units.Duration(o.schemaBudget().Seconds()), mostSchemaClients)
	}
	if o.SuiteBudget > 0 {
		add("For %s, run the six workloads with up to 32 clients, and three Poisson shapes.",
			units.Duration(o.SuiteBudget.Seconds()))
	}
	add("The volume depends on the server's speed: at %s tokens a second, in and out, it is %s tokens.",
		units.Count(typicalTokenRate), units.Count(min(float64(o.Tokens), typicalTokenRate*underLoad)))
	return steps, longest
}
