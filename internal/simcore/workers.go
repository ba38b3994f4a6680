package simcore

import (
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Reporter is a fleet whose engines report their schedulers' state, and whose frontend counts requests.
type Reporter interface {
	// Workers appends the state of each ready replica. Replicas that are alike may share one.
	Workers(into []Worker) []Worker
	Totals() Totals
}

// Worker is what one replica's scheduler holds.
type Worker struct {
	Running, Context float64 // the requests that decode, and their prompt and output tokens
	// The tokens of the requests that wait: those whose prompts are still to be prefilled, and the others.
	QueuedPrompt, QueuedContext float64
}

// Totals counts a service's requests so far.
type Totals struct {
	Started, Completed float64
	// These sum the completed requests' tokens, and their seconds before the first token and after it.
	Input, Output, BeforeFirst, AfterFirst float64
}

// Deployment is a fleet as Dynamo's Planner sees it.
type Deployment interface {
	autoscale.Fleet
	Reporter
	// Other returns the other pool of a split engine and its running controller, or nil for both.
	Other() (Deployment, autoscale.Scaler)
	Speculation() serving.Speculation
	// RoutedHits is the share of prompt tokens that were cached so far, if the router follows caches, and else zero.
	RoutedHits() float64
}
