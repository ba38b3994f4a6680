package manifest

import (
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// WritePools returns one file for the two pools of a split engine: a Planner's config, or an autoscaler for each.
// Reading it for each role gives the same settings.
func WritePools(about []string, pools [2]Export) ([]byte, error) {
	head := &writer{Export: pools[1], extras: map[string]any{}}
	head.About = about
	planned := slices.DeleteFunc(slices.Clone(pools[:]), func(e Export) bool { return e.Kind != strategy.Dynamo })
	var documents []object
	if len(planned) > 0 {
		documents = head.plannerConfig(planned...)
	}
	for _, pool := range pools {
		w := newWriter(pool)
		if pool.Kind != strategy.Dynamo {
			documents = append(documents, w.documents()...)
		}
		if w.err != nil {
			return nil, w.err
		}
		for _, line := range w.About {
			head.comment("%s", line)
		}
		head.addExtras(pool.Role, w.extras)
	}
	return head.encode(documents)
}

// addExtras notes one pool's. The pools share their fleet, which gets the decode pool's time to drain.
func (w *writer) addExtras(role simcore.Role, extras map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(extras)) {
		if key == "fleet" {
			w.extras[key] = extras[key]
		} else {
			w.extras[poolKey(role, key)] = extras[key]
		}
	}
}

func poolKey(role simcore.Role, key string) string {
	if role == simcore.Whole {
		return key
	}
	return role.String() + "." + key
}

// ForText returns the manifest as it reads in another text, such as one with the other pool's changes.
func (m *Manifest) ForText(text []byte) *Manifest {
	changed := *m
	changed.Text = text
	return &changed
}
