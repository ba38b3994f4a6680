package live

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/measure/layout"
	"github.com/surgeplan/surgeplan/model"
)

func detected(t *testing.T, path string, page func() string) *Client {
	c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path {
			http.NotFound(w, r)
			return
		}
		testkit.Must(fmt.Fprint(w, page()))
	}), Server{Model: "m"})
	if err := c.Detect(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDataParallelRanksAddUp(t *testing.T) {
	// Two ranks of 3,000 blocks of 16 tokens. vLLM puts the sum of the blocks on each line.
	for _, label := range []string{"", `,kv_cache_size_tokens="48000"`, `,kv_cache_size_tokens="None"`} {
		var page string
		for _, line := range []string{
			`vllm:num_requests_running{engine="%d"} 3`, `vllm:kv_cache_usage_perc{engine="%d"} 0.4`,
			`vllm:cache_config_info{engine="%d",block_size="16",num_gpu_blocks="6000"` + label + `} 1`,
		} {
			page += fmt.Sprintf(line+"\n"+line+"\n", 0, 1)
		}
		c := detected(t, "/metrics", func() string { return page })
		if g, _ := c.Gauges(t.Context()); c.Limits.KVTokens != 96_000 || c.Ranks != 2 || g != (Gauges{Running: 6, KVUsed: 0.4}) {
			t.Errorf("%q: got %+v and %+v", label, c.Info, g)
		}
	}
	c := detected(t, "/server_info", func() string {
		return `{"tp_size": 2, "pp_size": 2, "dp_size": 3, "max_total_num_tokens": 1000, "max_running_requests": 10}`
	})
	if want := (layout.Replica{GPUs: 12, Ranks: 3, Limits: model.Limits{KVTokens: 3000, MaxSequences: 30}}); c.Replica != want {
		t.Errorf("SGLang: got %+v", c.Replica)
	}
}

// A Kubernetes Service keeps each connection on one replica.
func TestReplicasAreCountedBehindABalancerOfConnections(t *testing.T) {
	type replicaKey struct{}
	for _, replicas := range []int64{1, 3} {
		var connections atomic.Int64
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			testkit.Must(fmt.Fprintf(w, "vllm:num_requests_running 0\nprocess_start_time_seconds 17%d\n", r.Context().Value(replicaKey{})))
		}))
		server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, replicaKey{}, connections.Add(1)%replicas)
		}
		server.Start()
		t.Cleanup(server.Close)
		c := testkit.Must(New(Server{URL: server.URL, Model: "m"}))
		if err := c.Detect(t.Context(), ""); err != nil {
			t.Fatal(err)
		}
		if got := c.Processes(t.Context()); got != int(replicas) || c.Gateway != "" {
			t.Errorf("%d replicas: got %d, and the gateway %q", replicas, got, c.Gateway)
		}
	}
}

func TestAGatewayIsKnownByItsMetrics(t *testing.T) {
	if c := detected(t, "/metrics", func() string { return "dynamo_frontend_inflight_requests 0\n" }); !strings.Contains(c.Gateway, "Dynamo") {
		t.Errorf("got %+v", c.Info)
	}
}

func TestGaugesThatMissRequests(t *testing.T) {
	// Of 16 in flight. Gauges that never move say nothing, and nor does one low reading.
	for name, c := range map[string]struct {
		shown []int
		want  bool
	}{
		"two replicas": {[]int{8, 7, 9}, true}, "one": {[]int{16, 15, 2}, false}, "dead gauges": {[]int{0}, false},
	} {
		var scrapes atomic.Int64
		client := detected(t, "/metrics", func() string {
			return fmt.Sprintln("vllm:num_requests_running", c.shown[int(scrapes.Add(1))%len(c.shown)])
		})
		client.tally.inFlight.Store(16)
		for range 12 {
			client.Gauges(t.Context())
		}
		if got := client.GaugesMissRequests(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func startLlama(t *testing.T, flags string) *Client {
	program := os.Getenv("SURGEPLAN_LLAMA_SERVER")
	if program == "" {
		var err error
		if program, err = exec.LookPath("llama-server"); err != nil {
			t.Skip("needs llama.cpp's llama-server, on the path or named by SURGEPLAN_LLAMA_SERVER; .ci/run installs it")
		}
	}
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields(flags + " -t 1 -tb 1 --offline --host " + strings.Replace(address, ":", " --port ", 1))
	server := exec.CommandContext(t.Context(), program, append(args, "-m", testkit.Write(t, "tiny.gguf", string(testkit.TinyGGUF())))...)
	server.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	c := testkit.Must(New(Server{URL: "http://" + address, Stall: time.Minute}))
	for deadline := time.Now().Add(time.Minute); !c.Healthy(t.Context()) && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	if err := c.Detect(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	testkit.Must(c.Handshake(t.Context()))
	return c
}

// However its slots divide it, the cache holds --ctx-size tokens.
func TestARealLlamaServersCacheIsItsContextSize(t *testing.T) {
	for flags, cheapTestSettles := range map[string]bool{
		"": true, "-np 2 -kvu": true, "-np 4": false, "-np 2 -kvu --cache-ram 0": false,
	} {
		t.Run(flags, func(t *testing.T) {
			c := startLlama(t, "-c 1024 "+flags)
			if c.CheckSlots(t.Context()); c.KVGuessed == cheapTestSettles {
				t.Errorf("after the cheap test: got %+v", c.Info)
			}
			if c.KVGuessed {
				c.Overfill(t.Context())
			}
			if r := c.Send(t.Context(), Request{Turns: []string{"ab"}, Output: 2}); c.KVGuessed || c.Limits.KVTokens != 1024 || r.Failure != "" {
				t.Errorf("got %+v, and then the reply %+v", c.Info, r)
			}
		})
	}
}
