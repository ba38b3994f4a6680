// Package search finds the cheapest way to deploy a model: its engine, GPUs, precision and batch limits.
//
// It estimates a profile for each shape, screens them all by the rate that one replica sustains, and has package plan
// tune those that could win. Its results do not depend on the number of jobs.
package search

import (
	"context"
	"path"
	"slices"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/workers"
	"github.com/surgeplan/surgeplan/model"
)

// Options says how to run a search.
type Options struct {
	Jobs       int
	Quick      bool // plan even the best shapes as plan.Options.Quick does
	Contenders int  // the most shapes to tune because they could win; zero for the default
	Exhaustive bool // plan in full every shape that can meet the SLO, and prune none
	// Split says whether to tune separate prefill and decode pools. If it is nil, only fixed pools are sized.
	Split *bool
	// Stage, if set, is told what each stage does as it starts. It returns a function that is told the share of the
	// stage that is done, by one goroutine at a time, or nil.
	Stage func(doing string) func(done float64)
}

// Search is a search's results, with what it takes to write their scenario.
type Search struct {
	*results.Search
	Inputs []string // the files that it read

	question   Question
	options    Options
	checkpoint *checkpoint
	estimator  calibrate.Estimator
	anchors    []*candidate   // the user's measured profiles, which correct the estimates
	starter    load.Starter   // with an engine for each candidate
	spec       *scenario.Spec // likewise
	traffic    *evaluate.Traffic
	sampled    *evaluate.Traffic
	sketches   bool      // shapes get quick plans first
	peaks      []float64 // as peaksOf gives them
}

// candidate is a shape on its way through the search.
type candidate struct {
	results.Deployment
	given     bool    // the user named its profile
	fixed     bool    // it has a profile already, whose batch limits stay
	builds    []build // one for each layout that fits
	build             // the best so far
	engine    *scenario.Engine
	restarted bool         // the scenario changes its cold start
	pools     []*candidate // of a pair: its prefill and its decode shape

	// The screen's findings: what a replica sustains at the speed that a plan allows for, or why it is rejected.
	capacity stats.Capacity
	reason   results.Reason
	why      string
}

// build is a shape with one choice of layout and batch limits.
type build struct {
	layout  results.Layout
	profile *model.Profile
}

// Run searches.
func Run(ctx context.Context, q Question, o Options) (*Search, error) {
	s, err := newSearch(q, o)
	if err != nil {
		return nil, err
	}
	candidates, err := s.enumerate()
	if err != nil || len(candidates) == 0 {
		return s, err
	}
	ctx = workers.With(ctx, o.Jobs)
	if err := s.load(ctx, candidates); err != nil {
		return nil, err
	}
	return s, s.rank(ctx, candidates)
}

func newSearch(q Question, o Options) (*Search, error) {
	if err := q.normalize(); err != nil {
		return nil, err
	}
	c, err := readCheckpoint(q.Config, q.Checkpoint)
	if err != nil {
		return nil, err
	}
	return &Search{
		Search:   &results.Search{Model: c.name, Precision: c.precision},
		Inputs:   append([]string{q.Config}, q.Starter.Profiles...),
		question: q, options: o, checkpoint: c,
	}, nil
}

// rank turns each candidate into a deployment or a rejection.
func (s *Search) rank(ctx context.Context, candidates []*candidate) (err error) {
	s.sampled, s.peaks = sampleOf(s.traffic), peaksOf(s.traffic)
	all := candidates
	if candidates, err = s.screen(ctx, candidates); err != nil || len(candidates) == 0 {
		return err
	}
	tuned, untuned, err := s.tune(ctx, candidates)
	if err != nil {
		return err
	}
	pairs, err := s.trySplit(ctx, all, tuned)
	if err != nil {
		return err
	}
	tuned = append(tuned, pairs...)
	if err := s.measureLatencies(ctx, tuned); err != nil {
		return err
	}
	for _, c := range candidates {
		c.Layout = c.layout
		s.addCommands(c)
	}
	for _, c := range pairs {
		c.Layout = c.layout
		s.addPools(c)
	}
	for _, c := range tuned {
		c.OneReplica = finance.FromDollars(s.oneReplica(c.engine))
		s.Deployments = append(s.Deployments, &c.Deployment)
	}
	s.Finish()
	first := tuned[slices.IndexFunc(tuned, func(c *candidate) bool { return &c.Deployment == s.Deployments[0] })]
	s.rejectUntuned(untuned, first)
	return s.weighErrors(ctx, candidates, first)
}

// load reads a scenario with an engine for each candidate, so that each gets the prices and defaults that plan gives.
func (s *Search) load(ctx context.Context, candidates []*candidate) error {
	s.starter = s.question.Starter
	s.starter.Profiles, s.starter.Unsaved = nil, map[string]*model.Profile{}
	for _, c := range candidates {
		s.starter.Profiles = append(s.starter.Profiles, ProfilePath(c.Name))
		s.starter.Unsaved[ProfilePath(c.Name)] = c.profile
	}
	loaded, err := s.starter.Load(s.question.Overrides)
	if err != nil {
		return err
	}
	s.spec = loaded.Spec
	// Every candidate serves the checkpoint, whatever its profile calls it. So do the pairs that are made later.
	s.spec.Workloads[0].Engines = nil
	s.Inputs = slices.Concat(s.Inputs, loaded.Files())
	for i, c := range candidates {
		c.engine = s.spec.Engines[i]
		c.restarted = c.engine.Profile.ColdStart != c.profile.ColdStart
	}
	s.stage("Reading the traffic")
	s.traffic, err = evaluate.ReadTraffic(ctx, s.spec.Workloads[0], s.spec.Seed, s.options.Quick)
	if err != nil {
		return err
	}
	s.sketches = s.traffic.Totals.Requests > mostPlanned && !s.options.Quick
	return nil
}

// ProfilePath is where a scenario expects a deployment's profile, from its own folder.
func ProfilePath(deployment string) string { return path.Join("profiles", deployment+".toml") }

// Scenario writes the winner's scenario for a file in the given folder. There must be a winner.
func (s *Search) Scenario(folder string) ([]byte, error) {
	winner := s.Winner()
	if !winner.Split {
		return s.starter.Excerpt(folder, s.question.Overrides, winner.Name)
	}
	split := load.SplitExcerpt{Name: winner.Name, Link: s.question.Transfer}
	split.Strategies = scenario.Names(winner.Plan.Scenario.Strategies)
	for i, pool := range winner.Pools {
		split.Pools[i] = load.SplitPart{Engine: pool.Like, Profile: ProfilePath(pool.Name)}
	}
	return s.starter.SplitExcerpt(folder, s.question.Overrides, split)
}

func (s *Search) reject(shape results.Shape, reason results.Reason, why string) {
	s.Rejected = append(s.Rejected, results.Rejection{Shape: shape, Reason: reason, Why: why})
}
