// Package probe measures a live engine, within a budget and within caps on its load.
package probe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/measure/live"
	"github.com/surgeplan/surgeplan/internal/measure/startup"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Options says what to measure.
type Options struct {
	Setup benchfile.Setup // what the user says of the server, which is believed over the server itself
	Caps
	Lengths             Lengths         // of the traffic that the profile is for
	Budget, SuiteBudget time.Duration   // the suite is run if its budget is not zero
	Schema              json.RawMessage // if set, the overhead of output that follows this JSON schema is measured

	Launch, Stop string
	Starts       int
	Wait         bool
	StartLimit   time.Duration

	Journal string // the file for the measurements
	Fresh   bool   // do not resume from it
	Say     func(format string, args ...any)
}

// prober is one run of the probe.
type prober struct {
	*sender
	Options
	journal *journal
	engine  *startup.Engine
	target  string

	deadline   time.Time     // of the current budget
	slice      time.Duration // for one point
	nextCheck  time.Time     // the earliest
	maxClients int           // clients that the server takes
	err        error         // the first that must end the probe
}

// Run probes a server and saves what it measures, resuming an unfinished probe of the same one.
func Run(ctx context.Context, c *live.Client, o Options) (_ *benchfile.Journal, err error) {
	asked := fmt.Append(nil, c.URL, c.Model, c.API, c.Extra, o.Setup)
	if o.Lengths != (Lengths{}) {
		asked = fmt.Append(asked, o.Lengths)
	}
	target := fmt.Sprintf("%x", sha256.Sum256(asked))[:16]
	p := &prober{sender: newSender(c, o.Caps), Options: o, target: target, maxClients: o.Concurrency}
	p.journal = openJournal(o.Journal, target, o.Fresh)
	p.engine = &startup.Engine{
		Client: c, Kind: predict.EngineName(o.Setup.Engine), Launch: o.Launch, Stop: o.Stop, Limit: o.StartLimit,
	}
	defer func() {
		stopErr := p.engine.End(ctx)
		if stopErr != nil && err == nil {
			p.Say("Warning: %v", stopErr) // the measurements are still good
		} else if stopErr != nil {
			err = errors.Join(err, stopErr)
		}
		err = errors.Join(err, p.journal.close())
	}()
	if n := len(p.journal.Runs) + len(p.journal.Starts); n > 0 {
		p.Say("Resuming with %s from %s", units.Plural(n, "measurement"), o.Journal)
	}
	if err := p.timeStarts(ctx); err != nil {
		return nil, err
	}
	if err := p.measureCurves(ctx); err != nil {
		return nil, err
	}
	p.warnOfHiddenReplicas()
	if o.Schema != nil {
		p.measureConstrained(ctx)
	}
	if o.SuiteBudget > 0 {
		p.measureSuite(ctx)
		_ = p.warnOfFailures() // the curves stand without the suite
	}
	if err := cmp.Or(p.err, ctx.Err()); err != nil {
		return nil, err
	}
	return &p.journal.Journal, p.journal.save(benchfile.Entry{Done: true})
}

func (p *prober) save(e benchfile.Entry) {
	if p.err == nil {
		p.err = p.journal.save(e)
	}
}

// warn saves a warning once. The journal keeps only its text.
func (p *prober) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.journal.Warnings, text) {
		p.save(benchfile.Entry{Warning: text})
	}
}

// warnOfFailures saves and returns the report of failed requests, if there were any.
func (p *prober) warnOfFailures() error {
	failures := p.failureReport()
	if failures != nil {
		p.warn("%v", failures)
	}
	return failures
}

// timeStarts leaves the engine running.
func (p *prober) timeStarts(ctx context.Context) error {
	record := func(s benchfile.Start) {
		p.identify()
		p.save(benchfile.Entry{Start: &s})
		p.Say("Start %d: port %s, healthy %s, first token %s, warm %s", len(p.journal.Starts),
			units.Duration(s.Port), units.Duration(s.Healthy), units.Duration(s.FirstToken), units.Duration(s.Warm))
	}
	if p.Wait && len(p.journal.Starts) == 0 {
		p.Say("Waiting for the server to start")
		s, err := p.engine.Wait(ctx)
		if errors.Is(err, startup.ErrAlreadyUp) {
			p.Say("The server is ready already, so --wait has no start to time")
			return nil
		}
		if err == nil {
			record(s)
		}
		return err
	}
	for again := p.Launch != ""; again && p.err == nil; {
		if err := p.engine.End(ctx); err != nil {
			return err
		}
		s, err := p.engine.Start(ctx)
		if err != nil {
			return err
		}
		if len(p.journal.Starts) < p.Starts {
			record(s)
		}
		again = len(p.journal.Starts) < p.Starts
	}
	return p.err
}

// identify saves what the user, the server and its log say, each believed over the next.
func (p *prober) identify() {
	given, info, logged := p.Setup, p.Info, p.engine.Logged.Limits
	name := cmp.Or(given.Model, p.Quote(info.Name))
	version := cmp.Or(given.EngineVersion, info.Version)
	s := p.journal.Server
	if p.journal.file == nil && (s.Model != name || s.Engine != info.Engine || s.EngineVersion != version) {
		p.journal.restart() // another server has taken that address
		s = p.journal.Server
	}
	s.Target = p.target
	s.Engine, s.EngineVersion = info.Engine, version
	s.Model, s.Precision = name, given.Precision
	s.GPU, s.GPUs = given.GPU, cmp.Or(given.GPUs, p.statedGPUs())
	s.Date = cmp.Or(given.Date, s.Date, time.Now().Format(time.DateOnly))
	s.KVTokens, s.KVOrigin = p.capacity()
	s.MaxSequences = cmp.Or(given.Limits.MaxSequences, info.Limits.MaxSequences, logged.MaxSequences, s.MaxSequences)
	s.MaxBatchTokens = cmp.Or(given.Limits.MaxBatchTokens, info.Limits.MaxBatchTokens, logged.MaxBatchTokens)
	s.MaxContext = cmp.Or(given.Limits.MaxContext, info.Limits.MaxContext, logged.MaxContext)
	if s != p.journal.Server {
		p.save(benchfile.Entry{Server: &s})
	}
}
