package ingest

import (
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces/internal/stream"
)

// minGrowing is the share of later turns that must be longer than the turn before, for sessions to be taken as
// conversations. Of unrelated prompts, half are.
const minGrowing = 2.0 / 3

// addReuse turns cached tokens, or else sessions, into blocks, unless the log has its own.
// Until then a request's cached tokens are its one block.
func (l *logRows) addReuse(t *Traffic, o Options) error {
	switch {
	case o.Reuse == "none":
		t.readAs(diag.AboutReuse, "no prefix reuse")
	case l.hasCached:
		t.readAs(diag.AboutReuse, "prefix reuse from the cached tokens")
		t.warn(diag.ReuseAssumed, "Each prompt shares its cached tokens with a likely earlier one, since the log does "+
			`not say with which. To plan without prefix reuse, set reuse = "none"%s.`, flag("--reuse"))
		return l.rewrite(withPrompts(l.Requests, (*promptTree).byCache))
	case l.hasSessions && l.hasInput && !l.HasBlocks && !l.namesBlocks:
		return l.addConversations(t)
	}
	return nil
}

func (l *logRows) addConversations(t *Traffic) error {
	var lengths recent[int]
	var later, growing float64
	err := l.Requests(func(r request.Request) error {
		if last := lengths.get(r.Session); last > 0 && r.Session != 0 {
			later++
			if r.Input > last {
				growing++
			}
		}
		lengths.set(r.Session, r.Input)
		return nil
	})
	if err != nil || later == 0 {
		return err
	}
	if growing < minGrowing*later {
		t.readAs(diag.AboutReuse, "no prefix reuse")
		t.warn(diag.ReuseAssumed, "Only %s of the later prompts of a session are longer than the one before, so "+
			"sessions are not taken for conversations, and reuse no prefix. If prompts share a start, "+
			"add a cached_tokens column%s.", units.Share(growing/later), diag.Advice(" or set prefix_tokens"))
		return nil
	}
	t.readAs(diag.AboutReuse, "prefix reuse within each session")
	t.warn(diag.ReuseAssumed, "A session's prompt is taken to start with the one before, if it is longer. "+
		`To plan without prefix reuse, set reuse = "none"%s.`, flag("--reuse"))
	l.BlocksAssumed = true
	return l.rewrite(withPrompts(l.Requests, (*promptTree).bySession))
}

// rewrite stores the requests with their new blocks, so that each replay need not find them again.
func (l *logRows) rewrite(requests stream.Stream) error {
	var sorter stream.Sorter
	l.Bytes = 0
	l.HasBlocks = true
	err := requests(func(r request.Request) error {
		l.Bytes += stream.Bytes(&r)
		return sorter.Add(&r)
	})
	if err == nil {
		l.Requests, err = sorter.Sorted()
	}
	return err
}
