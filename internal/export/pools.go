package export

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// poolKinds is the strategies that can be written for one pool of a split engine.
var poolKinds = []string{strategy.Static, strategy.Schedule, strategy.HPA, strategy.KEDA, strategy.Dynamo}

// patchesPools is patches for a split engine. A pool that has no manifest stands in no one's way.
func (r Request) patchesPools(s *load.Scenario, chosen *scenario.Strategy) bool {
	manifests, held := s.PoolManifests[chosen.Name], false
	for i, pool := range chosen.ForSplit().Pools() {
		if m := manifests[i]; m != nil && m.Scales() {
			if held = m.CanHold(pool) && r.Name == ""; !held {
				return false
			}
		}
	}
	return held
}

// poolExport is exportOf for one of a split row's pools.
func (r Request) poolExport(s *load.Scenario, pools []*results.Row, index int) manifest.Export {
	e := r.exportOf(s, pools[index])
	e.About, e.Beside = nil, &pools[1-index].Settings
	if e.Replaces == nil {
		e.Name += "-" + e.Role.String()
	}
	return e
}

// freshPools is fresh for a split engine.
func (r Request) freshPools(ctx context.Context, s *load.Scenario, row *results.Row, o plan.Options) (
	text []byte, notes diag.List, err error,
) {
	isSchedule := func(pool strategy.Settings) bool { return pool.Kind == strategy.Schedule }
	if slices.ContainsFunc(row.Settings.Pools(), isSchedule) {
		if row, notes, err = asCrons(ctx, s.Spec, row, o); err != nil {
			return nil, nil, err
		}
	}
	var exports [2]manifest.Export
	pools := row.Pools()
	for i, pool := range pools {
		e := r.poolExport(s, pools, i)
		if !slices.Contains(poolKinds, e.Kind) {
			return nil, nil, diag.Errorf(diag.CannotBeWritten, "the %s pool's kind, %s, has no manifest for a split "+
				"engine; give it one of %s", e.Role, e.Kind, strings.Join(poolKinds, ", "))
		}
		if err := manifest.CheckName(e.Name); err != nil {
			return nil, nil, err
		}
		if pool.Settings.NeverGrows(pool.Engine.BoundingProfile()) {
			notes.Warnf(diag.UnreachableTarget, "the %s pool of %s %s", e.Role, row.Label(), neverGrows)
		}
		r.place(&e, pool, s.Margin)
		exports[i] = e
	}
	text, err = manifest.WritePools(comments(row, s.Margin), exports)
	return text, notes, err
}

// changedFile is a manifest with its new text.
type changedFile struct {
	*manifest.Manifest
	text []byte
}

// patchPools changes each pool's manifest in turn. The two may be in one file.
func (r Request) patchPools(s *load.Scenario, row *results.Row) (files []changedFile, notes diag.List, err error) {
	pools := row.Pools()
	for i, m := range s.PoolManifests[row.Strategy.Name] {
		pool := pools[i]
		if m == nil || !m.Scales() {
			notes.Warnf(diag.ManifestReadAs, "The %s pool has no manifest to change. The plan gives it %s (%s).",
				pool.Role, pool.Settings.Kind, pool.Settings.Summary())
			continue
		}
		if len(files) == 0 || files[0].Path != m.Path {
			files = append(files, changedFile{Manifest: m, text: m.Text})
		}
		file := &files[len(files)-1]
		patched, err := m.ForText(file.text).Patch(r.poolExport(s, pools, i))
		if err != nil {
			return nil, nil, err
		}
		file.text = patched.Text
		for _, note := range notesOn(s, m, pool, patched) {
			notes.AddOnce(note)
		}
	}
	return files, notes, nil
}

// joinFiles returns one stream of YAML documents.
func joinFiles(files []changedFile) (text []byte) {
	for i, file := range files {
		own := file.text
		if i > 0 {
			text = append(bytes.TrimRight(text, "\r\n"), "\n---\n"...)
			own = bytes.TrimPrefix(own, []byte("\ufeff"))
		}
		text = append(text, own...)
	}
	return text
}
