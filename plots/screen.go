package plots

import (
	"cmp"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Below narrowest, a chart has no room for things side by side.
const narrowest = 600

func (h Heading) width() vg.Length { return cmp.Or(vg.Length(h.ScreenWidth), width) }

func (h Heading) narrow() bool { return h.width() < narrowest }

// headingLine is a line of a title or subtitle, some way below the first.
type headingLine struct {
	text  string
	style text.Style
	below vg.Length
}

// lines cuts a title and a subtitle to a line each. On a screen, where height costs nothing, it wraps them.
func (h Heading) lines() (lines []headingLine) {
	title, subtitle, space := style(15, ink), style(10.5, grey), h.width()-2*margin
	if h.ScreenWidth == 0 {
		return []headingLine{
			{fitName(title, h.Title, space), title, 0}, {fit(subtitle, h.Subtitle, space), subtitle, 21},
		}
	}
	title = style(13, ink)
	var below vg.Length
	for _, part := range []headingLine{{text: h.Title, style: title}, {text: h.Subtitle, style: subtitle}} {
		for _, line := range wrap(part.style, part.text, space) {
			lines = append(lines, headingLine{line, part.style, below})
			below += 1.3 * part.style.Font.Size
		}
		below += 3
	}
	return lines
}

// wrap breaks text between its words. It returns at least one line.
func wrap(s text.Style, words string, space vg.Length) (lines []string) {
	line := ""
	for word := range strings.FieldsSeq(words) {
		longer := strings.TrimSpace(line + " " + word)
		if line != "" && s.Width(longer) > space {
			lines = append(lines, fitName(s, line, space))
			longer = word
		}
		line = longer
	}
	return append(lines, fitName(s, line, space))
}

// stackPlots puts plots of a height one above another, with fewer marks on their X axes. It returns their whole height.
func stackPlots(tiles *draw.Tiles, all []*plot.Plot, height vg.Length) vg.Length {
	tiles.Cols, tiles.Rows, tiles.PadY = 1, len(all), margin
	for _, p := range all {
		p.X.Tick.Marker = sparseTicks{p.X.Tick.Marker}
	}
	if len(all) == 1 {
		return height
	}
	return 0.75 * height * vg.Length(len(all))
}

// sparseTicks keeps a few of the marks, evenly spaced.
type sparseTicks struct{ plot.Ticker }

func (s sparseTicks) Ticks(low, high float64) (kept []plot.Tick) {
	const most = 4
	all := s.Ticker.Ticks(low, high)
	for i, tick := range all {
		if i%((len(all)+most-1)/most) == 0 {
			kept = append(kept, tick)
		}
	}
	return kept
}
