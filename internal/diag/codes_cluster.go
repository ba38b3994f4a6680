package diag

// The codes of warnings about workloads that share a quota.
const (
	QuotaTooSmall   Code = "quota-too-small"   // a workload misses its SLO for want of GPUs
	QuotaRetuned    Code = "quota-retuned"     // a workload runs other settings than it would alone
	QuotaBinds      Code = "quota-binds"       // a workload waits for GPUs, which its futures leave out
	QuotaNotChecked Code = "quota-not-checked" // the plan is an estimate of too much traffic to replay
	TracesRepeated  Code = "traces-repeated"   // a trace was repeated or shifted in a way that may mislead
)
