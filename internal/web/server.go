// Package web serves the what-if page. A change to its form becomes the text of a scenario,
// which the command line's own reader and planner then take, so the two cannot disagree.
package web

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"html/template"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/scratch"
	"github.com/surgeplan/surgeplan/internal/units"
)

//go:embed assets templates
var assets embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).
	ParseFS(assets, "templates/*.html"))

// What a page may ask of the machine, besides what Options sets.
const (
	maxRunning     = 2
	maxAdmitted    = 8 // running or waiting to
	maxRows        = 60
	maxFormBytes   = 64 << 10
	maxHeaderBytes = 64 << 10
	maxNameBytes   = 200 // of an upload
	maxRunTime     = 30 * time.Minute
	maxSpan        = 2 * units.Year
	keptResults    = 8
	keptUploads    = 16
)

const htmlType = "text/html; charset=utf-8"

// Megabyte is the unit in which the limit on an upload is stated.
const Megabyte = 1 << 20

// Options says how to serve.
type Options struct {
	Name        string // of the scenario, for the heading
	Host        string // a name by which the page may be reached, besides localhost and addresses
	Jobs        int
	MaxRequests int64 // in all the workloads of a run
	MaxUpload   int64 // bytes
}

// Server is the page's handler.
type Server struct {
	http.Handler
	options Options
	form    *form
	folder  string // holds the uploads, each in a folder of its own
	uploads *lru[upload]
	results *lru[*result]

	running, admitted, drawing chan struct{} // semaphores
}

// New returns a page that opens on a scenario. Close removes what was uploaded to it.
func New(base *load.Scenario, o Options) (*Server, error) {
	if base.Piped() {
		return nil, diag.Errorf(diag.BadArgument, "the page reads the traffic at every change, "+
			"and a pipe can be read only once; save it to a file, and name that")
	}
	f, err := newForm(base)
	if err != nil {
		return nil, err
	}
	folder, err := scratch.Make("", "surgeplan-uploads-")
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: o, form: f, folder: folder,
		uploads:  &lru[upload]{limit: keptUploads, onEvict: upload.remove},
		results:  &lru[*result]{limit: keptResults},
		running:  make(chan struct{}, maxRunning),
		admitted: make(chan struct{}, maxAdmitted),
		drawing:  make(chan struct{}, 1),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.page)
	files, _ := assets.ReadDir("assets") // it is embedded
	for _, file := range files {
		mux.HandleFunc("GET /"+file.Name(), func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, assets, "assets/"+file.Name())
		})
	}
	mux.HandleFunc("GET /uploads", s.preview)
	mux.HandleFunc("POST /uploads", s.admit(s.upload))
	mux.HandleFunc("POST /runs", s.admit(s.run))
	mux.HandleFunc("GET /results/{id}", s.withResult(s.show))
	mux.HandleFunc("GET /results/{id}/charts/{stage}/{workload}/{kind}", s.withResult(s.chart))
	mux.HandleFunc("GET /results/{id}/timelines/{stage}/{workload}/{kind}", s.withResult(s.timeline))
	mux.HandleFunc("GET /results/{id}/manifests/{workload}", s.withResult(s.downloadManifest))
	mux.HandleFunc("GET /results/{id}/profiles/{pool}", s.withResult(s.downloadProfile))
	mux.HandleFunc("GET /results/{id}/scenario.toml", s.withResult(s.downloadScenario))
	mux.HandleFunc("GET /results/{id}/{file}", s.admit(s.withResult(s.downloadReport)))
	s.Handler = guard(o.Host, mux)
	return s, nil
}

// Serve answers until the context ends, which also cancels every run.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return server.Close()
	}
	return nil
}

// Close removes the uploads.
func (s *Server) Close() error { return os.RemoveAll(s.folder) }

func (s *Server) page(w http.ResponseWriter, _ *http.Request) {
	render(w, "page.html", struct {
		Options
		*form
	}{s.options, s.form})
}

func render(w http.ResponseWriter, name string, data any) {
	var page bytes.Buffer
	err := templates.ExecuteTemplate(&page, name, data)
	send(w, htmlType, page.Bytes(), err)
}

func sendJSON(w http.ResponseWriter, value any) {
	data, err := json.Marshal(value)
	send(w, "application/json", data, err)
}

// send answers with data, or with the error that came in its place.
func send(w http.ResponseWriter, contentType string, data []byte, err error) {
	if err != nil {
		sendError(w, err)
		return
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(data) // a reader who has left cannot be told
}

func sendError(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if diag.Is(err) {
		status = http.StatusBadRequest
	}
	http.Error(w, err.Error(), status)
}
