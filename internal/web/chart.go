package web

import (
	"net/http"
	"strconv"
)

// chartPolicy lets a chart style its own shapes, and nothing else.
const chartPolicy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"

// The widths that a page may ask for, in pixels.
const narrowestChart, widestChart = 260, 1600

// pixelsAPoint gives a chart's smallest text 12 pixels.
const pixelsAPoint = 1.2

// chart answers with an SVG, for the width that is asked or else as the report has it.
func (s *Server) chart(w http.ResponseWriter, r *http.Request, res *result) {
	chart := res.stage(r.PathValue("stage")).Charts[chartKey(r)]
	if chart == nil {
		http.NotFound(w, r)
		return
	}
	points := 0.0
	if r.URL.Query().Has("width") {
		points = float64(widthOf(r)) / pixelsAPoint
	}
	svg, err := s.draw(r, func() ([]byte, error) { return chart.SVG(points) })
	w.Header().Set("Content-Security-Policy", chartPolicy)
	send(w, "image/svg+xml", svg, err)
}

// timeline answers with the values between two times, or over the whole span.
func (s *Server) timeline(w http.ResponseWriter, r *http.Request, res *result) {
	timeline := res.stage(r.PathValue("stage")).Timelines[chartKey(r)]
	if timeline == nil {
		http.NotFound(w, r)
		return
	}
	from, _ := finite(r.URL.Query().Get("from"))
	to, _ := finite(r.URL.Query().Get("to"))
	sendJSON(w, timeline.Between(from, to, widthOf(r)))
}

func chartKey(r *http.Request) string { return r.PathValue("workload") + "/" + r.PathValue("kind") }

func widthOf(r *http.Request) int {
	pixels, _ := strconv.Atoi(r.URL.Query().Get("width"))
	return min(max(pixels, narrowestChart), widestChart)
}

// draw makes one chart or report at a time, so that the runs keep their cores.
func (s *Server) draw(r *http.Request, draw func() ([]byte, error)) (data []byte, err error) {
	err = withSlot(r.Context(), s.drawing, func() error {
		data, err = draw()
		return err
	})
	return data, err
}
