package serving

// Counts is what the features did in one replica, or in many.
type Counts struct {
	AdapterLoads int64 // each stalled a batch
	AdapterSkips int64 // requests that were passed over for want of an adapter slot, each counted once

	OffloadLoads  int64 // loads from the second cache tier
	OffloadTokens int64 // the tokens in them

	Drafts      int64 // steps that verified a draft, counted once for each request in the step
	DraftTokens int64 // the output tokens that they gave
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.AdapterLoads += other.AdapterLoads
	c.AdapterSkips += other.AdapterSkips
	c.OffloadLoads += other.OffloadLoads
	c.OffloadTokens += other.OffloadTokens
	c.Drafts += other.Drafts
	c.DraftTokens += other.DraftTokens
}
