package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/internal/measure/layout"
)

// ErrDenied is a server that wants another key.
var ErrDenied = errors.New("the server denies access")

// Info is what a server says of itself. What it does not say is zero.
type Info struct {
	Engine, Version string
	Name            string // of the model, in requests
	layout.Replica
	KVGuessed       bool   // its pages leave the KV capacity open
	Gateway         string // the kind, if its metrics are a gateway's
	draftTokens     int    // of each step, where the server states it
	clearsIdleSlots bool
	metrics         *url.URL
}

// engineOfOwner tells an engine by the owned_by of its models.
var engineOfOwner = map[string]string{
	"vllm": "vllm", "sglang": "sglang", "llamacpp": "llama.cpp", "tensorrt_llm": "trtllm",
}

// page returns a JSON page, or nothing.
func (c *Client) page(ctx context.Context, at *url.URL) (n jsonfile.Node) {
	if body, status, err := c.get(ctx, at); err == nil && status == http.StatusOK {
		_ = json.Unmarshal(body, &n.Value) // a page of another kind says nothing
	}
	return n
}

// Healthy reports whether the server says that it is ready.
func (c *Client) Healthy(ctx context.Context) bool {
	pages := []*url.URL{c.root.JoinPath("health"), c.base.JoinPath("health/ready"), c.base.JoinPath("models")}
	for _, page := range pages {
		if _, status, _ := c.get(ctx, page); status != http.StatusNotFound {
			return status != 0 && status < http.StatusInternalServerError
		}
	}
	return true
}

// Detect reads the server's own endpoints. engine, if given, is believed over them.
func (c *Client) Detect(ctx context.Context, engine string) error {
	body, status, err := c.get(ctx, c.base.JoinPath("models"))
	switch {
	case status == 0:
		return cmp.Or(ctx.Err(), fmt.Errorf("the server cannot be reached (%s); "+
			"check --url, and --ca-cert for a private CA", c.Quote(err.Error())))
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("%w (%d); put its API key in OPENAI_API_KEY, or name another variable with --api-key-env",
			ErrDenied, status)
	case status/100 == 3:
		return fmt.Errorf("the server redirects (%d), and no other address is contacted; "+
			"give the final one as --url", status)
	}
	var models jsonfile.Node
	_ = json.Unmarshal(body, &models.Value) // some servers list none
	card, err := c.chooseModel(models.At("data").Items())
	if err != nil {
		return err
	}
	c.Info = Info{Name: cmp.Or(c.Model, card.At("id").Text())}
	c.Limits.MaxContext = card.At("max_model_len").Count()
	c.findMetrics(ctx)
	c.Engine = cmp.Or(c.Engine, engineOfOwner[card.At("owned_by").Text()])
	c.readOwnPages(ctx, card)
	c.Engine = cmp.Or(engine, c.Engine)
	c.Version = c.Quote(c.Version)
	if c.Name == "" {
		return cmp.Or(ctx.Err(), diag.Errorf(diag.UnknownModel,
			"the server lists no model at %s; check --url, or pass --model", c.base.JoinPath("models")))
	}
	return ctx.Err()
}

func (c *Client) chooseModel(cards []jsonfile.Node) (jsonfile.Node, error) {
	var names []string
	for _, card := range cards {
		if card.At("id").Text() == c.Model || len(cards) == 1 {
			return card, nil
		}
		names = append(names, card.At("id").Text())
	}
	if c.Model == "" && len(cards) > 1 {
		return jsonfile.Node{}, diag.Errorf(diag.UnknownModel,
			"the server has several models (%s); choose one with --model", c.Quote(strings.Join(names, ", ")))
	}
	return jsonfile.Node{}, nil
}

// readOwnPages tries the page that each engine alone has.
func (c *Client) readOwnPages(ctx context.Context, card jsonfile.Node) {
	try := func(engine, keys string, paths ...string) (n jsonfile.Node, found bool) {
		for _, path := range paths {
			if !found && (c.Engine == "" || c.Engine == engine) {
				n = c.page(ctx, c.root.JoinPath(path))
				found = n.At(strings.Fields(keys)...).Exists()
			}
		}
		if found {
			c.Engine = engine
		}
		return n, found
	}
	l := &c.Limits
	if n, ok := try("llama.cpp", "total_slots", "props"); ok {
		c.readLlamaProps(n, card)
	} else if n, ok := try("sglang", "max_total_num_tokens model_path", "server_info", "get_server_info"); ok {
		c.Version = n.At("version").Text()
		c.draftTokens = sglangDraftTokens(n)
		replica := layout.SGLang(n)
		replica.Limits.KVTokens = cmp.Or(replica.Limits.KVTokens, l.KVTokens)
		replica.Limits.MaxContext = cmp.Or(l.MaxContext, replica.Limits.MaxContext)
		c.Replica = replica
	} else if n, ok := try("tgi", "max_concurrent_requests", "info"); ok {
		c.Version = n.At("version").Text()
		c.Name = cmp.Or(c.Name, n.At("model_id").Text())
		l.MaxSequences = n.At("max_concurrent_requests").Count()
		l.MaxContext = n.At("max_total_tokens").Count()
		l.KVTokens = n.At("max_batch_total_tokens").Count()
	} else if n, ok := try("ollama", "version", "api/version"); ok {
		c.Version = n.At("version").Text()
	} else if _, status, _ := c.get(ctx, c.base.JoinPath("health/ready")); status == http.StatusOK {
		c.Engine = "nim"
		c.Version = c.page(ctx, c.base.JoinPath("version")).At("release", "version").Text()
	} else {
		c.Version = c.page(ctx, c.root.JoinPath("version")).At("version").Text()
	}
}
