package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// event is a line of the answer to a run. The last has errors, or is done.
type event struct {
	Status   string      `json:"status,omitempty"`
	Progress float64     `json:"progress,omitempty"`
	Result   string      `json:"result,omitempty"` // the id of one that is new, or has moved on a stage
	Errors   []formError `json:"faults,omitempty"` // the field keeps its released name
	Notes    []formError `json:"notes,omitempty"`  // on how the uploads were read
	Done     bool        `json:"done,omitempty"`
}

// run answers what a form asks for. It lasts as long as its request, so a page cancels it by hanging up.
func (s *Server) run(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		http.Error(w, "The form is too long, or is not a form. Shorten its values, or reload the page.",
			http.StatusBadRequest)
		return
	}
	if id := r.PostForm.Get("form"); id != "" && id != s.form.ID {
		http.Error(w, "The server was started again, perhaps on another scenario. Reload the page.",
			http.StatusConflict)
		return
	}
	d, err := s.draft(r.PostForm)
	if err != nil {
		sendError(w, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), maxRunTime)
	defer cancel()
	w.Header().Set("Content-Type", "application/x-ndjson")
	stream := http.NewResponseController(w)
	emit := func(e event) {
		_ = stream.SetWriteDeadline(time.Now().Add(time.Minute)) // without one, only a reader who stalls is the worse
		err := json.NewEncoder(w).Encode(e)
		if err == nil {
			err = stream.Flush()
		}
		if err != nil {
			cancel()
		}
	}
	err = s.answer(ctx, d, emit)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		d.fail("", "The run was stopped after %s. Shorten the traffic, or tick fewer choices.",
			units.Duration(maxRunTime.Seconds()))
	case errors.Is(err, context.Canceled):
		d.fail("", "The server has stopped. Start it again, and reload the page.")
	case err != nil:
		d.report(err)
	}
	emit(event{Errors: d.errors, Done: d.errors == nil})
}

// answer runs a draft's plan or search. Of a draft that has failed already, it only finds the other errors.
func (s *Server) answer(ctx context.Context, d *draft, emit func(event)) error {
	document, err := s.document(ctx, d)
	if err != nil {
		return err
	}
	if d.errors != nil {
		d.reportKeys(document.CheckKeys())
		return nil
	}
	emit(event{Status: "Waiting for other runs"})
	return withSlot(ctx, s.running, func() error {
		emit(event{Status: "Reading the traffic"})
		res := &result{draft: d}
		defer res.ended.Store(true)
		if d.question != nil {
			return s.search(ctx, document, res, emit)
		}
		return s.plan(ctx, document, res, emit)
	})
}

// byPercent passes progress on only when it would show.
func byPercent(emit func(event)) func(done float64) {
	const percent = 0.01
	shown := 0.0
	return func(done float64) {
		if done >= shown+percent {
			shown = done
			emit(event{Progress: units.Round(done, 3)})
		}
	}
}

// document returns a draft's scenario. It refuses more traffic than the page allows before any work is spent on it.
func (s *Server) document(ctx context.Context, d *draft) (load.Document, error) {
	var total int64
	count := func(requests int64) error {
		total += requests
		if total > s.options.MaxRequests {
			return diag.Errorf(diag.BadArgument, "the traffic has over %s requests, the most that this server was "+
				"started to plan; lower its rate, duration or scale", units.Count(s.options.MaxRequests))
		}
		return ctx.Err()
	}
	admit := func(t *traces.Trace) error {
		if t.Span > maxSpan {
			return diag.Errorf(diag.BadArgument,
				"the traffic spans over two years, the most that the page plans; shorten it")
		}
		if requests, _, ok := t.Stated(); ok {
			return count(requests)
		}
		return t.Each(func(batch []traces.Request) error { return count(int64(len(batch))) })
	}
	text, err := d.text()
	// The text has no name, so no error cites its lines, which the user never sees.
	return load.Document{SavedAs: "scenario.toml", Text: text, Folder: s.folder, Uploads: d.paths(), Admit: admit}, err
}
