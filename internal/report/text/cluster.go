package text

import (
	"github.com/surgeplan/surgeplan/internal/report/document"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
)

const clusterHeading = "Cluster"

// cluster writes how the workloads fare together under the quota, if there is one.
func (p *page) cluster(c *results.Cluster) {
	if c == nil {
		return
	}
	p.points(clusterHeading, phrase.Cluster(c))
	p.tableOf(document.Tenants(c))
}
