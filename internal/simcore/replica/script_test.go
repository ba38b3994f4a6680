package replica

import (
	"math"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/model"
)

// script is a replica and all that is done to it. The fast replica and the naive one each play it.
type script struct {
	*model.Profile
	features       serving.Features
	timeout        float64
	timeouts       []float64
	calls          []call
	killAt         float64
	firstDraftStep int
}

type call struct {
	request.Request
	role        role
	submitAt    float64
	answerAfter float64 // from Prefilled to Release, or from Reserved to Receive
	cancelAfter float64 // from submitAt; zero for never
}

type result struct {
	Outcome
	moved int // the tokens that the Handover was told of
}

func (a *result) equals(b *result) bool {
	near := func(x, y float64) bool { return math.Abs(x-y) < 1e-9 }
	return a.Status == b.Status && a.Cached == b.Cached && a.Admitted == b.Admitted && a.Emitted == b.Emitted &&
		a.moved == b.moved && near(a.AdmittedAt, b.AdmittedAt) && near(a.First, b.First) && near(a.Last, b.Last)
}

func plainScript(p *model.Profile, requests []request.Request) *script {
	s := &script{Profile: p, timeout: math.Inf(1), killAt: math.Inf(1)}
	for _, r := range requests {
		s.calls = append(s.calls, call{Request: r, submitAt: r.At})
	}
	return s
}

func drawFeatures(t *rapid.T) (f serving.Features) {
	pick := func(label string, values ...float64) float64 { return rapid.SampledFrom(values).Draw(t, label) }
	if rapid.Bool().Draw(t, "speculation") {
		f.Speculation = serving.Speculation{
			Tokens: int(pick("drafted", 1, 3, 6)), Acceptance: pick("acceptance", 0.7, 0, 1), Draft: pick("draft", 0, 0.0007),
		}
	}
	if rapid.Bool().Draw(t, "offload") {
		f.Offload.KVTokens = int(pick("host", 5000, 100, 300))
		f.Offload.Link = serving.Link{Base: pick("load", 0, 0.004), TokensPerSecond: pick("rate", 1000, 77)}
	}
	if rapid.Bool().Draw(t, "lora") {
		f.LoRA = serving.LoRA{Slots: int(pick("slots", 1, 2, 3)), Load: pick("stall", 0, 0.05), Overhead: pick("overhead", 0, 0.3)}
	}
	if rapid.Bool().Draw(t, "constrained") {
		f.Constrained = serving.Constrained{PerStep: pick("mask", 0.002, 0), PerSequence: pick("each mask", 0, 0.0003)}
	}
	f.Priority = rapid.Bool().Draw(t, "priority")
	f.Transfer.Protocol = serving.Protocol(rapid.IntRange(0, 2).Draw(t, "protocol"))
	f.Transfer.ReserveTokens = int(pick("push reserve", 0, 6, 512))
	return f
}

func drawScript(t *rapid.T) *script {
	s := plainScript(drawProfile(t), drawRequests(t))
	s.timeout = rapid.SampledFrom([]float64{math.Inf(1), 0.05, 0.3, 2}).Draw(t, "timeout")
	if rapid.IntRange(0, 3).Draw(t, "kill") == 3 {
		s.killAt = s.calls[len(s.calls)-1].At + rapid.SampledFrom([]float64{math.Pi / 100, math.Pi / 10}).Draw(t, "kill after")
	}
	if rapid.IntRange(0, 2).Draw(t, "features") == 0 {
		return s
	}
	s.features, s.firstDraftStep = drawFeatures(t), period-40
	if rapid.IntRange(0, 3).Draw(t, "class timeouts") == 3 {
		s.timeouts = []float64{1, 0.08}
	}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "labels"), 0))
	adapters := rapid.SampledFrom([]int{1, 3, 6}).Draw(t, "adapters")
	for i := range s.calls {
		c := &s.calls[i]
		c.Priority, c.Class = random.Int32N(3)-1, uint8(random.IntN(3))
		c.Adapter, c.Constrained = uint16(random.IntN(adapters)), random.IntN(3) == 0
		if s.features.Transfer.Protocol == serving.NotSplit {
			continue
		}
		c.role = role(random.IntN(3))
		c.At -= 0.07 * float64(random.IntN(2)) // it has spent time on another replica
		c.answerAfter = 0.001 + 0.2*random.Float64()
		if c.role != whole && random.IntN(3) == 0 {
			c.cancelAfter = 0.001 + 0.3*random.Float64()
		}
	}
	return s
}

type actionKind int

const (
	submitAction actionKind = iota
	receiveAction
	releaseAction
	cancelAction
)

type action struct {
	at   float64
	id   int
	kind actionKind
}

// agenda is in order of time, and then of addition.
type agenda []action

func (s *script) agenda() (a agenda) {
	for id, c := range s.calls {
		a.add(action{at: c.submitAt, id: id})
		if c.cancelAfter > 0 {
			a.add(action{at: c.submitAt + c.cancelAfter, id: id, kind: cancelAction})
		}
	}
	return a
}

func (a *agenda) add(next action) {
	i := len(*a)
	for i > 0 && (*a)[i-1].at > next.at {
		i--
	}
	*a = slices.Insert(*a, i, next)
}

func (a *agenda) next() float64 {
	if len(*a) == 0 {
		return math.Inf(1)
	}
	return (*a)[0].at
}

func (a *agenda) pop() action {
	first := (*a)[0]
	*a = (*a)[1:]
	return first
}

// player plays a script on the fast replica. It is its Handover.
type player struct {
	*script
	actions agenda
	tickets []Ticket
	out     []result
}

func (p *player) Prefilled(_ Ticket, o *Outcome, lastChunk int) {
	id := o.Tag.(int)
	p.out[id].moved = lastChunk
	p.actions.add(action{at: o.First + p.calls[id].answerAfter, id: id, kind: releaseAction})
}

func (p *player) Reserved(_ Ticket, o *Outcome, missing int) {
	id := o.Tag.(int)
	p.out[id].moved = missing
	p.actions.add(action{at: o.AdmittedAt + p.calls[id].answerAfter, id: id, kind: receiveAction})
}

func (p *player) do(r *Replica, a action) {
	switch c := &p.calls[a.id]; {
	case a.kind == receiveAction:
		r.Receive(p.tickets[a.id], a.at)
	case a.kind == releaseAction:
		r.Release(p.tickets[a.id], a.at)
	case a.kind == cancelAction:
		r.Cancel(p.tickets[a.id], a.at)
	case c.role == prefillHalf:
		p.tickets[a.id] = r.SubmitPrefill(&c.Request, a.id, a.at)
	case c.role == decodeHalf:
		p.tickets[a.id] = r.SubmitDecode(&c.Request, a.id, a.at)
	default:
		r.SubmitTagged(&c.Request, a.id, a.at)
	}
}

// runFast returns what becomes of each call of a script.
func runFast(s *script) ([]result, *Replica) {
	p := &player{script: s, actions: s.agenda(), tickets: make([]Ticket, len(s.calls)), out: make([]result, len(s.calls))}
	r := NewWith(s.Profile, s.features, s.timeout, func(o *Outcome) { p.out[o.Tag.(int)].Outcome = *o })
	r.Handover = p
	r.SetTimeouts(s.timeouts)
	if r.drafts != nil {
		r.drafts.step = s.firstDraftStep
	}
	for min(r.Next(), p.actions.next()) < s.killAt {
		if r.Next() < p.actions.next()-Epsilon {
			r.Advance()
		} else {
			p.do(r, p.actions.pop())
		}
	}
	if !math.IsInf(s.killAt, 1) {
		r.Kill(s.killAt)
	}
	return p.out, r
}
