package diag

// The codes of warnings about a plan's service and its budget.
const (
	Estimate           Code = "estimate"            // the plan was made with --quick
	ExactReplays       Code = "exact-replays"       // a feature in use left the plan without the fluid model
	SLOMissed          Code = "slo-missed"          // some rows miss the SLO
	BelowConfidence    Code = "below-confidence"    // a row meets the SLO on the trace, but in too few futures
	BaselineMissesSLO  Code = "baseline-misses-slo" // so savings are not at equal service
	FreshSeedMissesSLO Code = "fresh-seed-misses"   // the recommendation fails on other draws of its traffic
	ForecastMissesSLO  Code = "forecast-misses-slo" // the recommendation cannot be tuned to a later month's traffic
	CommitmentTooLong  Code = "commitment-too-long" // it outlasts a forecast of falling traffic
	RequestsTooLarge   Code = "requests-too-large"  // they do not fit a replica
	SustainedRateLow   Code = "sustained-rate-low"  // a fleet does better than a lone replica's rate implies
	TargetNotReached   Code = "target-not-reached"  // an overloaded fleet never scales up
	RoughEstimate      Code = "rough-estimate"      // a row's estimate may be far off
	RolloutStuck       Code = "rollout-stuck"       // the quota leaves no room for a surge
	RiskNotReplayed    Code = "risk-not-replayed"   // the trace holds no rollout, reclaim or failure that was set
	SpotUnused         Code = "spot-unused"         // a spot share gave no spot node
	DrainAssumed       Code = "drain-assumed"       // an engine is taken to serve throughout the grace period
	LinkBusy           Code = "link-busy"           // KV transfers would queue, and are taken not to
	OverflowAssumed    Code = "overflow-assumed"    // an API is taken to meet the SLO
)

// The codes of warnings about the traffic and the profiles that a result rests on.
const (
	TrafficTooCoarse     Code = "traffic-too-coarse"     // its steps are longer than a cold start
	TrafficTrend         Code = "traffic-trend"          // its last week is unlike its mean
	TrafficPartWeeks     Code = "traffic-part-weeks"     // it does not span whole weeks
	TrafficTooShort      Code = "traffic-too-short"      // it spans only a few cold starts
	WorstHourUnused      Code = "worst-hour-unused"      // no hour has enough requests to count
	OutsideMeasuredRange Code = "outside-measured-range" // a run leaves what its profile measured
	EnginesUnlike        Code = "engines-unlike"         // they serve different models or precisions
	ProfileInaccurate    Code = "profile-inaccurate"     // it is far off its own measurements
	PrefillTooFast       Code = "prefill-too-fast"       // it reads prompts faster than its GPUs could
	ProfileUnmeasured    Code = "profile-unmeasured"     // some of its numbers are quoted or assumed
)

// The codes of comparisons: a backtest, a diff of two plans, and a profile against measurements.
const (
	ObservationsUndated Code = "observations-undated" // they or the traffic have no dates
	ObservationsPartial Code = "observations-partial" // they cover only some of the traffic
	ObservationsApart   Code = "observations-apart"   // they cover none of the traffic
	PlansUnlike         Code = "plans-unlike"         // their workloads, SLOs or currencies differ
	MeasurementsUnlike  Code = "measurements-unlike"  // they are of another deployment than the profile
	MeasurementsSeen    Code = "measurements-seen"    // the profile was fitted to them
)

// The codes of a search for a deployment.
const (
	LowerPrecision Code = "lower-precision"  // the winner's weights or cache are narrower than the checkpoint's
	SearchCutShort Code = "search-cut-short" // shapes that might have won were not tuned
)

// The codes of outputs.
const (
	OutputUnwritable    Code = "output-unwritable"     // its folder cannot be written, or something else has its name
	OutputReplacesInput Code = "output-replaces-input" // writing it would destroy a file that the run read
)
