package load

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
)

// readQuota reads the most GPUs of each type that all the workloads may hold together.
func (r *reader) readQuota(t *tomlfile.Table) {
	for _, key := range t.Keys() {
		gpu := strings.ToLower(key)
		if !t.IsTable(key) {
			t.Fail(key, "a quota is for one type of GPU; write [cluster.h100] with gpus = 24 below it")
			t.AcceptRest()
			continue
		}
		own := t.Table(key)
		own.Require("gpus", "24")
		if _, twice := r.Quota[gpu]; twice {
			t.Fail(key, "this GPU has two quotas; keep one")
		}
		if r.Quota == nil {
			r.Quota = map[string]int{}
		}
		r.Quota[gpu] = own.Int("gpus", 1, tomlfile.Between(1, 1e7))
		r.checks = append(r.checks, func() { r.checkQuotaIsUsed(own, gpu) })
	}
}

// checkQuotaIsUsed catches a misspelt GPU, whose quota would limit nothing.
func (r *reader) checkQuotaIsUsed(t *tomlfile.Table, gpu string) {
	var used []string
	for _, e := range r.Pools() {
		if name := strings.ToLower(e.Profile.GPU); !slices.Contains(used, name) {
			used = append(used, name)
		}
	}
	if !slices.Contains(used, gpu) {
		r.Warnings.AddOnce(t.Position("gpus").Warningf(diag.QuotaUnused,
			"No engine runs on the GPU %q, so its quota limits nothing. The engines run on %s.",
			gpu, strings.Join(used, ", ")))
	}
}
