package load

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Excerpt writes the scenario for a file in the given folder, with the overrides made and with only one of its engines.
func (s Starter) Excerpt(folder string, overrides []string, engine string) ([]byte, error) {
	return s.excerpt(folder, overrides, func(_ map[string]any, engines []map[string]any) map[string]any {
		return engineNamed(engines, engine)
	})
}

// excerpt writes the scenario with the one engine that choose makes of its own. That may change other keys.
func (s Starter) excerpt(
	folder string, overrides []string, choose func(keys map[string]any, engines []map[string]any) map[string]any,
) ([]byte, error) {
	text, err := s.Text(folder)
	if err != nil {
		return nil, err
	}
	file, err := Document{Text: text, Overrides: overrides}.parse()
	if err != nil {
		return nil, err
	}
	keys := file.Root().Raw()
	engines, _ := keys["engine"].([]map[string]any)
	keys["engine"] = []map[string]any{choose(keys, engines)}
	workloads, _ := keys["workload"].([]map[string]any)
	for _, w := range workloads {
		delete(w, "engines")
	}
	var out bytes.Buffer
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	err = encoder.Encode(keys)
	return out.Bytes(), err
}

// SplitExcerpt is a split engine whose pools have the keys of two of a starter's engines.
type SplitExcerpt struct {
	Name       string
	Pools      [2]SplitPart
	Link       serving.Link // without a rate it gets the default
	Strategies []string     // to keep
}

// SplitPart is the engine whose keys a pool has, and its own profile.
type SplitPart struct{ Engine, Profile string }

// SplitExcerpt is Excerpt for a split engine.
func (s Starter) SplitExcerpt(folder string, overrides []string, e SplitExcerpt) ([]byte, error) {
	return s.excerpt(folder, overrides, func(keys map[string]any, engines []map[string]any) map[string]any {
		strategies, _ := keys["strategy"].([]map[string]any)
		keys["strategy"] = slices.DeleteFunc(strategies, func(one map[string]any) bool {
			name, _ := cmp.Or(one["name"], one["kind"]).(string)
			return !slices.Contains(e.Strategies, name)
		})
		split := map[string]any{"name": e.Name}
		for i, part := range e.Pools {
			own := maps.Clone(engineNamed(engines, part.Engine))
			if costs, given := own["fixed_costs"]; given {
				split["fixed_costs"] = costs
			}
			delete(own, "name")
			delete(own, "fixed_costs")
			own["profile"] = part.Profile
			split[simcore.Roles[i].String()] = own
		}
		transfer := map[string]any{}
		if e.Link.Base > 0 {
			transfer["base"] = units.Exact(e.Link.Base)
		}
		if e.Link.TokensPerSecond > 0 {
			transfer["tokens_per_second"] = e.Link.TokensPerSecond
		}
		if len(transfer) > 0 {
			split["kv_transfer"] = transfer
		}
		return split
	})
}

func engineNamed(engines []map[string]any, name string) map[string]any {
	return engines[slices.IndexFunc(engines, func(e map[string]any) bool { return e["name"] == name })]
}
