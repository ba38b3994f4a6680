package live

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// gatewayMetrics is the start of a metric's name that only a gateway has.
var gatewayMetrics = []struct{ prefix, name string }{
	{"vllm:healthy_pods_total", "vLLM's router"},
	{"sgl_router_", "SGLang's router"},
	{"dynamo_frontend_", "Dynamo's frontend"},
	{"litellm_", "LiteLLM"},
}

func gatewayIn(s samples) string {
	for _, gateway := range gatewayMetrics {
		for name := range s {
			if strings.HasPrefix(name, gateway.prefix) {
				return gateway.name
			}
		}
	}
	return ""
}

// Processes counts the processes that answer for the engine's metrics, by when each started.
// It is zero if they do not say.
func (c *Client) Processes(ctx context.Context) int {
	const scrapes = 16 // two replicas chosen at random go unseen once in 30,000 times
	starts := map[float64]bool{}
	for i := 0; i < scrapes && c.metrics != nil; i++ {
		c.http.CloseIdleConnections() // a Kubernetes Service chooses a replica for each connection
		start, stated := c.scrape(ctx, c.metrics)["process_start_time_seconds"]
		if !stated || !(start > 0) {
			break
		}
		starts[start] = true
	}
	return len(starts)
}

// tally compares the server's gauges with the requests that this client has in flight.
type tally struct {
	inFlight atomic.Int64
	mutex    sync.Mutex
	shares   []float64
	drafts   Drafts // that replies and gauges have shown
}

func (t *tally) add(shown, inFlight int64) {
	const leastInFlight = 6 // with fewer, one replica may well hold most of them
	if inFlight < leastInFlight {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.shares = append(t.shares, float64(shown)/float64(inFlight))
}

// GaugesMissRequests reports whether the gauges have nearly always shown only a part of the requests in flight,
// as one replica's do behind a load balancer.
func (c *Client) GaugesMissRequests() bool {
	const leastReadings, most = 8, 0.65
	c.tally.mutex.Lock()
	defer c.tally.mutex.Unlock()
	shares := slices.Sorted(slices.Values(c.tally.shares))
	// By default only the first of SGLang's ranks may report.
	if len(shares) < leastReadings || c.Engine == "sglang" && c.Ranks > 1 {
		return false
	}
	high := shares[len(shares)*4/5]
	return high > 0 && high <= most
}
