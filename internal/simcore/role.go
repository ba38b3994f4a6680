package simcore

// Role is the part of each request that a pool serves.
type Role int

// The roles.
const (
	Whole   Role = iota // prompts and outputs alike
	Prefill             // prompts
	Decode              // outputs
)

// Roles is those of a split deployment, in the order in which its pools are always listed.
var Roles = [2]Role{Prefill, Decode}

// String names the role as scenario files do. Whole has no name.
func (r Role) String() string { return [...]string{"", "prefill", "decode"}[r] }
