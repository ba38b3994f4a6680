package simcore

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Check reports settings that could not be simulated. The strategy checks its own when it starts.
func (c *Config) Check() error {
	switch {
	case c.Split != nil:
		return c.checkSplit()
	case c.Profile == nil || c.Strategy == nil:
		return errors.New("sim: a run needs a profile and a strategy")
	case c.Initial < 0 || c.Initial > MaxReplicas || !noneNegative(c.Timeout):
		return fmt.Errorf("sim: a run needs 0 to %d initial replicas and a timeout of zero or more", MaxReplicas)
	}
	return errors.Join(
		c.Profile.Check(), c.Features.Check(), c.Gateway.check(), c.Clients.check(), c.Cluster.check(),
		c.WarmPool.check(), c.Gateway.Flow.check(), checkClasses(c.Classes),
	)
}

func (g *Gateway) check() error {
	if !noneNegative(g.ReplicaCap, g.MaxQueue, g.Cache.BalanceCount) ||
		!noneNegative(g.Cache.Threshold, g.Cache.BalanceRatio) {
		return errors.New("sim: a gateway's settings must not be negative")
	}
	return nil
}

func (c *Clients) check() error {
	if c.Retries < 0 || c.Retries > MaxRetries || !isShare(c.Jitter) ||
		!noneNegative(c.Backoff, c.MaxBackoff) || math.IsInf(c.Backoff, 1) {
		return errors.New("sim: clients need 0 to 100 retries, a backoff of zero or more, and a jitter from 0 to 1")
	}
	return nil
}

func (w *WarmPool) check() error {
	if !noneNegative(w.Spare, w.Standby) || max(w.Spare, w.Standby) > MaxReplicas {
		return errors.New("sim: a warm pool holds 0 to 100,000")
	}
	return nil
}

func (c *Cluster) check() error {
	if !c.inRange() {
		return errors.New("sim: a cluster's times and counts must not be negative, and its shares must be from 0 to 1")
	}
	if c.Spot.MeanLife > 0 && c.Spot.MeanLife < 1 {
		return errors.New("sim: a spot node's mean life must be a second or more")
	}
	if c.Spot.Available == nil {
		return nil
	}
	_, err := c.Spot.Available.Start()
	return err
}

func (c *Cluster) inRange() bool {
	n, s, r := &c.Nodes, &c.Spot, &c.Rollouts
	return noneNegative(n.GPUs, n.Quota, r.Surge.Count, r.Unavailable.Count) &&
		noneNegative(n.Provisioning, n.IdleTimeout, n.MinimumCharge, n.Increment) &&
		noneNegative(c.Starts.Spread, c.ScaleDown.Drain()) &&
		noneNegative(s.MeanLife, s.Outage, s.Notice) && isShare(s.Share) && isShare(s.Correlation) &&
		noneNegative(r.Surge.Share, r.Unavailable.Share) && noneNegative(r.At...) &&
		!slices.ContainsFunc(c.Failures, func(f Failure) bool { return !noneNegative(f.At) }) &&
		!slices.ContainsFunc(n.StockOuts, func(s Stretch) bool { return !noneNegative(s.From, s.To-s.From) })
}

// noneNegative is false for NaN too.
func noneNegative[T int | float64](values ...T) bool {
	return !slices.ContainsFunc(values, func(x T) bool { return x < 0 || math.IsNaN(float64(x)) })
}

func isShare(x float64) bool { return x >= 0 && x <= 1 }
