package web

import (
	"mime"
	"net/http"
	"strconv"

	"github.com/surgeplan/surgeplan/internal/report"
	"github.com/surgeplan/surgeplan/internal/report/workbook"
)

const tomlType = "application/toml"

// file is a download. It has no data if the result lacks it.
type file struct {
	name, contentType string
	data              []byte
}

func (f file) send(w http.ResponseWriter) {
	if f.data == nil {
		http.Error(w, "This result has no such file.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.name}))
	send(w, f.contentType, f.data, nil)
}

func (s *Server) downloadScenario(w http.ResponseWriter, _ *http.Request, res *result) {
	file{"scenario.toml", tomlType, res.text}.send(w)
}

func (s *Server) downloadProfile(w http.ResponseWriter, r *http.Request, res *result) {
	var f file
	if found := res.latest().Search; found != nil {
		for i, pool := range found.Pools {
			if strconv.Itoa(i) == r.PathValue("pool") {
				f = file{pool.Name + ".toml", tomlType, pool.Profile}
			}
		}
	}
	f.send(w)
}

func (s *Server) downloadManifest(w http.ResponseWriter, r *http.Request, res *result) {
	var f file
	for i, workload := range res.latest().Workloads {
		if strconv.Itoa(i) == r.PathValue("workload") && workload.Patch != nil {
			f = file{workload.Patch.Name, "application/yaml", workload.Patch.Text}
		}
	}
	f.send(w)
}

var reportTypes = map[string]string{
	"report.html": htmlType,
	"report.xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func (s *Server) downloadReport(w http.ResponseWriter, r *http.Request, res *result) {
	name := r.PathValue("file")
	contentType := reportTypes[name]
	if contentType == "" || res.draft.question != nil {
		http.NotFound(w, r)
		return
	}
	ended, p := res.ended.Load(), res.finished.Load()
	if p == nil {
		why := "It is ready when the run ends. Try again when the page says “Up to date”."
		if ended {
			why = "The run of this result was stopped before its end. Try again when the page says “Up to date”."
		}
		http.Error(w, why, http.StatusConflict)
		return
	}
	data, err := s.draw(r, func() ([]byte, error) {
		if contentType == htmlType {
			return report.HTML(r.Context(), p, s.options.Jobs)
		}
		return workbook.Write(p)
	})
	if err != nil {
		sendError(w, err)
		return
	}
	file{name, contentType, data}.send(w)
}
