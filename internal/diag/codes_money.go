package diag

// The codes of warnings about commitments and offers.
const (
	GPUUnused          Code = "gpu-unused"            // no engine runs on the GPU of a commitment or an offer
	PriceAboveOnDemand Code = "price-above-on-demand" // its price may be for a node, or for a month
	OfferTooLong       Code = "offer-too-long"        // the forecast is too short to judge it
)
