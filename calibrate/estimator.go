package calibrate

import (
	"sync"

	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/model"
)

// Estimator makes many estimates, and reads each config only once. Its zero value is ready, and several goroutines may
// use one.
type Estimator struct{ configs sync.Map }

// Estimate is the function [Estimate], with any config as it was when this Estimator first read it.
func (e *Estimator) Estimate(s Setup, o Options) (*model.Profile, error) {
	o.estimator = e
	return Estimate(s, o)
}

// config is a model's architecture and its name, or why they could not be read.
type config struct {
	architecture predict.Architecture
	name         string
	err          error
}

func (o Options) readConfig(path string) (predict.Architecture, string, error) {
	if o.estimator == nil {
		return predict.ReadConfig(path)
	}
	read, _ := o.estimator.configs.LoadOrStore(path, sync.OnceValue(func() (c config) {
		c.architecture, c.name, c.err = predict.ReadConfig(path)
		return c
	}))
	c := read.(func() config)()
	return c.architecture, c.name, c.err
}
