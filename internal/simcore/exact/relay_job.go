package exact

import (
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/gateway"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
)

// job is an attempt that is split. It is the tag of both its halves.
type job struct {
	request.Request
	attempt           any // the gateway's tag
	prefill, decode   half
	expectedIndex     int  // in relay.expected, or -1
	isHeld, prompting bool // it is in relay.held; the prefill pool counts it as in flight

	reservedAt, prefilledAt float64
	prompt                  promptWork
	hasTimer                bool
	halvesDone              int // that ended well
	received                bool
	over                    bool           // the client's attempt has ended, or is about to
	failure                 replica.Status // that it met on the prefill side
}

// half is a job's place on one replica.
type half struct {
	*gateway.Endpoint
	ticket replica.Ticket
}

// promptWork is what the prefill replica did.
type promptWork struct {
	admitted         bool
	admittedAt       float64
	cached, computed int
}

func (r *relay) newJob() *job {
	last := len(r.spare) - 1
	if last < 0 {
		return &job{expectedIndex: -1}
	}
	j := r.spare[last]
	r.spare = r.spare[:last]
	*j = job{}
	j.expectedIndex = -1
	return j
}

// finishHalf keeps a job for reuse once both its halves have ended well, unless an event may still refer to it.
func (r *relay) finishHalf(j *job) {
	if j.halvesDone++; j.halvesDone == 2 && !j.hasTimer {
		r.spare = append(r.spare, j)
	}
}
