package diag

// The codes of warnings about workloads that share a quota.
const (
	QuotaTooSmall   Code = "quota-too-small"   // a workload misses its SLO for want of GPUs
	QuotaRetuned    Code = "quota-retuned"     // a workload runs other settings than it would alone
	QuotaBinds      Code = "quota-binds"       // a workload waits for GPUs, which its futures leave out
	QuotaNotChecked Code = "quota-not-checked" // the plan is an estimate of too much traffic to replay
	ChecksLeftOut   Code = "checks-left-out"   // of each workload alone, since there are many
	TracesRepeated  Code = "traces-repeated"   // a trace was repeated or shifted in a way that may mislead
)

// The codes of a review.
const (
	BillRead      Code = "bill-read"      // how a bill was read, where it could be read otherwise
	PlanChanged   Code = "plan-changed"   // the scenario is no longer what the stored plan was made from
	ActualAssumed Code = "actual-assumed" // a part of what happened was not given, or may have been misread
)
