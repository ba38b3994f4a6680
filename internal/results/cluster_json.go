package results

import (
	"time"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/units"
)

type clusterJSON struct {
	Holds       bool           `json:"holds"`
	WouldSuffer []string       `json:"would_suffer_without_retuning"`
	Start       *time.Time     `json:"start"`
	SpanSeconds float64        `json:"span_seconds"`
	Quota       map[string]int `json:"quota_gpus"`
	Peak        map[string]int `json:"peak_gpus"`
	Wanted      map[string]int `json:"peak_gpus_without_quota"`
	Smallest    map[string]int `json:"smallest_quota_gpus"`
	Workloads   []tenantJSON   `json:"workloads"`
}

type tenantJSON struct {
	Name     string `json:"name"`
	Priority int    `json:"priority"`
	rowName
	Settings   map[string]any `json:"settings"`
	Retuned    bool           `json:"retuned"`
	Attainment float64        `json:"attainment"`
	WorstHour  Figure         `json:"worst_hour_attainment"`
	MeetsSLO   bool           `json:"meets_slo"`
	Suffers    bool           `json:"suffers"`
	Alone      float64        `json:"attainment_alone"`
	Annual     finance.Cents  `json:"annual_cost_alone"`
	Outlook    *Outlook       `json:"outlook_alone"`
	Peak       map[string]int `json:"peak_gpus"`
	Waited     float64        `json:"gpu_hours_waited"`
	Preempted  int            `json:"replicas_preempted"`
	Shortages  []Shortage     `json:"shortages"`
}

func (c *Cluster) document() *clusterJSON {
	if c == nil {
		return nil
	}
	doc := &clusterJSON{
		Holds: c.Holds(), WouldSuffer: list(c.WouldSuffer), SpanSeconds: c.Span,
		Quota: map[string]int{}, Peak: map[string]int{}, Wanted: map[string]int{}, Smallest: map[string]int{},
	}
	if c.Dated {
		doc.Start = new(c.At(0))
	}
	for _, g := range c.Types {
		doc.Peak[g.GPU], doc.Wanted[g.GPU] = g.Peak, g.Wanted.Peak()
		if g.Quota > 0 {
			doc.Quota[g.GPU], doc.Smallest[g.GPU] = g.Quota, g.Smallest
		}
	}
	for _, t := range c.Tenants {
		doc.Workloads = append(doc.Workloads, t.document())
	}
	return doc
}

func (t *Tenant) document() tenantJSON {
	doc := tenantJSON{
		Name: t.Workload.Name, Priority: t.Workload.Priority, rowName: *nameOf(t.Row), Settings: t.Settings.Keys(),
		Retuned: t.Retuned(), Attainment: t.Run.Requests.Attainment(),
		WorstHour: knownIf(t.Run.WorstHour, t.Run.HasWorstHour), MeetsSLO: t.Meets(), Suffers: t.Suffers,
		Alone: t.Alone.Requests.Attainment(), Annual: t.Bill.Annual, Outlook: t.Outlook, Peak: map[string]int{},
		Waited: t.Waited / units.Hour, Preempted: t.Preempted, Shortages: list(t.Shortages()),
	}
	for gpu, use := range t.Use {
		doc.Peak[gpu] = use.Peak()
	}
	return doc
}

// QuotaVerdict is what a sweep keeps of a Cluster.
type QuotaVerdict struct {
	Holds    bool           `json:"holds"`
	Suffer   []string       `json:"suffer"`
	Retuned  []string       `json:"retuned"`
	Smallest map[string]int `json:"smallest_quota_gpus"`
}

func (c *Cluster) verdict() *QuotaVerdict {
	if c == nil {
		return nil
	}
	return &QuotaVerdict{
		Holds: c.Holds(), Suffer: list(TenantNames(c.Sufferers())), Retuned: list(TenantNames(c.Retuned())),
		Smallest: c.document().Smallest,
	}
}
