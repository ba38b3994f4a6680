package diag

// Warnings about an engine's speculation, offload and constrained decoding.
const (
	SpeculationMeasured Code = "speculation-measured" // the profile holds the gain, so the scenario's is left out
	OffloadSmall        Code = "offload-small"        // the second cache tier is no larger than the first
	ConstrainedFree     Code = "constrained-free"     // constrained requests have no overhead, since none is known
)
