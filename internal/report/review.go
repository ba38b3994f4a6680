package report

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/report/document"
	"github.com/surgeplan/surgeplan/internal/report/outdir"
	"github.com/surgeplan/surgeplan/internal/results"
)

// ReviewFiles renders a review's folder. Its names are not a plan's, so the two can share one.
func ReviewFiles(ctx context.Context, r *results.Review) ([]outdir.File, error) {
	files, err := documentFiles(ctx, document.Review(r), 1)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		if name, ok := map[string]string{"report.html": "review.html", "report.md": "review.md"}[f.Name]; ok {
			files[i].Name = name
		}
	}
	return withJSON(files, "review.json", r.JSON)
}
