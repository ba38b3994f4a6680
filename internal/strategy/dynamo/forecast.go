package dynamo

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// Method is the Planner's load_predictor.
type Method int

// The methods. Constant and Kalman are Dynamo's own, and the other two stand in for the libraries that it calls.
const (
	ARIMA    Method = iota // here always of order (1, 0, 0), fitted to all the points so far
	Constant               // the last value
	Kalman                 // a level and a trend
	Prophet                // here a straight line through the window
)

// Methods names each Method.
var Methods = []string{"arima", "constant", "kalman", "prophet"}

// Predictor is the settings of a forecast.
type Predictor struct {
	Method Method
	Log    bool // it forecasts log(1 + x)
	// These are the variances of Kalman, and the points that it waits for.
	LevelNoise, TrendNoise, Noise float64
	LeastPoints                   int
	Window                        int // the points of Prophet
}

// series is one method's view of the values so far.
type series interface {
	add(value float64)
	next() float64
}

// forecaster skips the zeros at the start, and repeats the last value until it has enough points.
type forecaster struct {
	series
	log           bool
	points, least int
	last          float64
}

func (p Predictor) start() forecaster {
	f := forecaster{log: p.Log, least: 5}
	switch p.Method {
	case ARIMA:
		f.series = &autoregression{}
	case Kalman:
		f.series, f.least = &filter{Predictor: p}, p.LeastPoints
	case Prophet:
		f.series = &trendLine{window: p.Window}
	}
	return f
}

func (f *forecaster) add(value float64) {
	if value == 0 && f.points == 0 {
		return
	}
	f.points++
	f.last = value
	if f.log {
		value = math.Log1p(value)
	}
	if f.series != nil {
		f.series.add(value)
	}
}

func (f *forecaster) next() float64 {
	switch {
	case f.series == nil || f.points < f.least:
		return f.last
	case f.log:
		return max(0, math.Expm1(f.series.next()))
	}
	return max(0, f.series.next())
}

// filter is a Kalman filter whose level moves by its trend at each step.
type filter struct {
	Predictor
	started      bool
	level, trend float64
	// The covariance of the two.
	levelVariance, covariance, trendVariance float64
}

func (f *filter) add(value float64) {
	const doubt = 1000
	if !f.started {
		f.started, f.level, f.levelVariance, f.trendVariance = true, value, doubt, doubt
		return
	}
	f.level += f.trend
	f.levelVariance += 2*f.covariance + f.trendVariance + f.LevelNoise
	f.covariance += f.trendVariance
	f.trendVariance += f.TrendNoise

	surprise, spread := value-f.level, f.levelVariance+f.Noise
	levelGain, trendGain := f.levelVariance/spread, f.covariance/spread
	f.level += levelGain * surprise
	f.trend += trendGain * surprise
	f.trendVariance -= trendGain * f.covariance
	f.covariance *= 1 - levelGain
	f.levelVariance *= 1 - levelGain
}

func (f *filter) next() float64 { return f.level + f.trend }

// autoregression regresses each value on the one before. It keeps sums, so that its memory does not grow.
type autoregression struct {
	started             bool
	last                float64
	pairs, x, y, xx, xy float64
}

func (a *autoregression) add(value float64) {
	if a.started {
		a.pairs++
		a.x += a.last
		a.y += value
		a.xx += a.last * a.last
		a.xy += a.last * value
	}
	a.started, a.last = true, value
}

func (a *autoregression) next() float64 {
	spread := a.xx - a.x*a.x/a.pairs
	if !(spread > 1e-9*a.xx) { // the values have not varied
		return a.last
	}
	slope := min(max((a.xy-a.x*a.y/a.pairs)/spread, -1), 1) // an ARIMA model is stationary
	return (a.y-slope*a.x)/a.pairs + slope*a.last
}

// trendLine extends the least-squares line through the latest values.
type trendLine struct {
	window        int
	steps, values []float64
}

func (t *trendLine) add(value float64) {
	if len(t.values) == t.window {
		t.values = t.values[1:]
	} else {
		t.steps = append(t.steps, float64(len(t.steps)))
	}
	t.values = append(t.values, value)
}

func (t *trendLine) next() float64 {
	start, slope := stat.LinearRegression(t.steps, t.values, nil, false)
	return start + slope*float64(len(t.steps))
}
