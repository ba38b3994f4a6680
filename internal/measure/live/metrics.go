package live

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// samples is a scrape, summed by metric name. A label of an info metric is under "name.label",
// and the number of a metric's series is under "name.series".
type samples map[string]float64

func (s samples) mean(name string) float64 { return s[name] / max(s[name+".series"], 1) }

func (c *Client) scrape(ctx context.Context, page *url.URL) samples {
	body, status, err := c.get(ctx, page)
	if err != nil || status != http.StatusOK {
		return nil
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, _ := parser.TextToMetricFamilies(bytes.NewReader(body)) // what came before a bad line still holds
	found := samples{}
	for name, family := range families {
		found[name+".series"] = float64(len(family.GetMetric()))
		for _, m := range family.GetMetric() {
			found[name] += m.GetGauge().GetValue() + m.GetUntyped().GetValue() + m.GetCounter().GetValue()
			for _, label := range m.GetLabel() {
				if x, err := strconv.ParseFloat(label.GetValue(), 64); err == nil && strings.HasSuffix(name, "_info") {
					found[name+"."+label.GetName()] = x
				}
			}
		}
	}
	return found
}

// gaugeNames is each engine's. NIM 1.x has vLLM's without their prefix.
var gaugeNames = []struct{ engine, running, waiting, kvUsed string }{
	{"vllm", "vllm:num_requests_running", "vllm:num_requests_waiting", "vllm:kv_cache_usage_perc"},
	{"sglang", "sglang:num_running_reqs", "sglang:num_queue_reqs", "sglang:token_usage"},
	{"trtllm", "trtllm_num_requests_running", "trtllm_num_requests_waiting", "trtllm_kv_cache_utilization"},
	{"llama.cpp", "llamacpp:requests_processing", "llamacpp:requests_deferred", ""},
	{"tgi", "tgi_batch_current_size", "tgi_queue_size", ""},
	{"nim", "num_requests_running", "num_requests_waiting", "gpu_cache_usage_perc"},
}

func (c *Client) findMetrics(ctx context.Context) {
	pages := []*url.URL{c.root.JoinPath("metrics"), c.root.JoinPath("prometheus/metrics"), c.base.JoinPath("metrics")}
	for _, page := range pages {
		s := c.scrape(ctx, page)
		c.Gateway = cmp.Or(c.Gateway, gatewayIn(s))
		for _, names := range gaugeNames {
			if _, ok := s[names.running]; !ok {
				continue
			}
			const info = "vllm:cache_config_info."
			// vLLM has a line for each data-parallel rank. The tokens are one rank's, and the blocks already the sum.
			ranks := s[info+"series"]
			c.Ranks = int(ranks)
			tokens := cmp.Or(ranks*s[info+"kv_cache_size_tokens"], s[info+"num_gpu_blocks"]*s[info+"block_size"],
				s["trtllm_kv_cache_max_blocks"]*s["trtllm_kv_cache_tokens_per_block"], s["sglang:max_total_num_tokens"])
			c.Engine = names.engine
			c.metrics = page
			if tokens > 0 && tokens < 1e12 {
				c.Limits.KVTokens = int(tokens)
			}
			return
		}
	}
}

// Gauges is a server's own view of its load.
type Gauges struct {
	Running, Waiting int
	KVUsed           float64 // a share
}

// Gauges returns false if the server has none.
func (c *Client) Gauges(ctx context.Context) (Gauges, bool) {
	if c.metrics == nil {
		return Gauges{}, false
	}
	inFlight := c.tally.inFlight.Load()
	s := c.scrape(ctx, c.metrics)
	inFlight = min(inFlight, c.tally.inFlight.Load())
	for _, names := range gaugeNames {
		if running, ok := s[names.running]; ok {
			c.tally.add(int64(running+s[names.waiting]), inFlight)
			c.sampleAcceptLength(s)
			kvUsed := max(s.mean(names.kvUsed), s.mean("vllm:gpu_cache_usage_perc")) // its name in older versions
			return Gauges{Running: int(running), Waiting: int(s[names.waiting]), KVUsed: kvUsed}, true
		}
	}
	return Gauges{}, false
}

// Metric returns one of the server's own metrics, summed over its series, and false if it has none of that name.
func (c *Client) Metric(ctx context.Context, name string) (float64, bool) {
	if c.metrics == nil {
		return 0, false
	}
	value, found := c.scrape(ctx, c.metrics)[name]
	return value, found
}
