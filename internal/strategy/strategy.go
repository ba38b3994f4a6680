// Package strategy holds the ways to size a fleet. Each kind is one file, which registers a [Policy].
package strategy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/fluid"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Unset marks a setting that is left to the planner.
const Unset = -1

// DefaultMax is the most replicas of a strategy that names none.
const DefaultMax = 1000

// Settings is a strategy. It is a value: copies share a Policy, which never changes once it is read.
type Settings struct {
	Kind string
	Common
	Policy Policy

	forSplit *Settings // what a split engine runs in their place; see ForSplit
}

// Common is the settings that every kind has.
type Common struct {
	Initial, Min, Max int // a static fleet's size is its Min
	GivenMax          bool
	Pool              simcore.WarmPool
	StandbyPrice      float64 // for a GPU-hour
	Fleet             *fleet.Fleet
	Limits            Limits
	Role              simcore.Role   // of the pool that it sizes
	ownFleet          map[string]any // as the strategy wrote it
}

// Policy is one kind's own settings and behaviour. A kind writes the first four methods, and embeds base for the rest.
type Policy interface {
	// fields lists the keys that hold one value each, min among them. They are read and written back.
	fields(*Common) []field
	// tunables lists the settings that the tuner chooses if they are Unset. It always chooses an unset min.
	tunables() tunables
	// controller returns the control law, once nothing is Unset.
	controller(Common, Env) autoscale.Strategy
	// clone returns a copy whose settings can be changed.
	clone() Policy

	// read and write handle any keys that fields cannot. read also checks keys against each other.
	read(*tomlfile.Table, *Common)
	write(c Common, keys map[string]any)
	// resolve fills in the unset settings that follow from the others.
	resolve(*Common, Env)
	traits(Common) Traits
	// summary names the chosen settings, in a few words each.
	summary(Common) []string
	// pitfalls and caveats are as in [Settings.Pitfalls] and [Settings.Caveats].
	pitfalls(Common, Env) diag.List
	caveats(Common, Env) diag.List
}

// base has the defaults of a Policy's optional methods.
type base struct{}

func (base) read(*tomlfile.Table, *Common)  {}
func (base) write(Common, map[string]any)   {}
func (base) resolve(*Common, Env)           {}
func (base) traits(Common) Traits           { return Traits{} }
func (base) summary(c Common) []string      { return []string{fmt.Sprintf("min %d", c.Min)} }
func (base) pitfalls(Common, Env) diag.List { return nil }
func (base) caveats(Common, Env) diag.List  { return nil }

// Traits is what other packages need to know of a strategy. The zero value suits a plain autoscaler.
type Traits struct {
	Static       bool // it never scales, so only its size is tuned
	Reference    bool // no real system could run it, so it is never recommended
	WakesAtZero  bool // it can leave a fleet of no replicas, so min may be tuned to zero
	IdlesAtZero  bool // it may go to zero whatever its min
	CapsRequests bool // it limits the requests on a replica, so the rest wait at the gateway
	Dated        bool // it acts on certain dates, so an estimate must leave out no day

	Metrics  []autoscale.Metric // that it aims at
	MostGPUs int                // of all its pools together; zero for no limit

	TickWork    float64 // what a simulated second takes to replay, against a plain request
	StepSeconds float64 // about how often an estimate steps under it
}

// defaultTickWork was measured on an HPA.
const defaultTickWork = 0.02

// Traits returns the kind's, with defaults filled in.
func (s Settings) Traits() Traits {
	t := s.Policy.traits(s.Common)
	t.TickWork = cmp.Or(t.TickWork, defaultTickWork)
	t.StepSeconds = cmp.Or(t.StepSeconds, fluid.VolumeStep)
	return t
}

// Floor is the fewest replicas that the strategy ever asks for.
func (s Settings) Floor() int {
	if s.Traits().IdlesAtZero {
		return 0
	}
	return s.Min
}

// Env is what a strategy may know of its engine and its traffic. Warnings get only the first group of fields.
type Env struct {
	calendar.Run
	Undated   bool // the traffic has no dates, so Run's start is assumed
	Generated bool // the traffic does not come from a file
	Profile   *model.Profile
	ColdStart float64
	Role      simcore.Role
	Pools     []Env // those of both pools of a split engine

	// Demand is the replicas that each minute needs at the sustained rate.
	// A controller that looks at it knows the future, and must say so or be a reference.
	Demand          []float64
	OpeningReplicas int // that the first minutes need

	// These give the ranges of the tunable settings.
	RequestRate     float64 // that one replica sustains
	Concurrency     float64 // on one replica at that rate
	MeanInput       float64 // tokens of a request
	MeanOutput      float64 // likewise
	StaticReplicas  int     // the smallest static fleet that meets the goal
	PeakConcurrency float64 // on the whole of that fleet
	AlwaysNeeded    int     // no min up to this has any effect; zero if that is not known
	Replayed        bool    // every trial is a replay, and none an estimate
}

// Resolve fills in the settings that follow from the tuned ones, and returns the controller too.
func (s Settings) Resolve(env Env) (Settings, autoscale.Strategy) {
	s.Policy = s.Policy.clone()
	s.Policy.resolve(&s.Common, env)
	s.Limits.roundTargets(s.Traits().Metrics) // the clone's own
	controller := s.Policy.controller(s.Common, env)
	steps, scheduled := controller.(autoscale.Schedule)
	switch {
	case s.Initial != Unset, s.IsSplit():
	case scheduled:
		s.Initial = steps[0].Replicas
	case s.Traits().Static:
		s.Initial = s.Min
	default:
		s.Initial = max(s.Min, env.OpeningReplicas)
	}
	return s, controller
}

// Summary describes resolved settings in a few words.
func (s Settings) Summary() string {
	parts := s.Policy.summary(s.Common)
	if s.Pool.Spare > 0 {
		parts = append(parts, fmt.Sprintf("%d spare", s.Pool.Spare))
	}
	if s.Pool.Standby > 0 {
		parts = append(parts, fmt.Sprintf("%d on standby", s.Pool.Standby))
	}
	return strings.Join(parts, ", ")
}
