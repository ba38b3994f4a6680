package summary

import (
	"sync"

	"github.com/surgeplan/surgeplan/internal/report/charts"
)

// Chart is one of the report's charts. It is drawn only when it is asked for.
type Chart struct {
	Key   string // a group, such as a workload's number, and then a kind
	Title string

	mutex sync.Mutex // over the width of the plot
	plot  charts.Chart
}

func (s *Summary) chart(group string, c charts.Chart) *Chart {
	if s.Estimate { // a chart may be saved on its own
		c.Title = "Quick estimate. " + c.Title
	}
	added := &Chart{Key: group + "/" + c.Name[0], Title: c.Title, plot: c}
	s.Charts[added.Key] = added
	return added
}

// SVG draws the chart for a width in points, or with zero as the report has it.
func (c *Chart) SVG(width float64) ([]byte, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.plot.ScreenWidth = width
	images, err := c.plot.Plot.Draw()
	return images.SVG, err
}
