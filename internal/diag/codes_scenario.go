package diag

// Errors in a TOML file.
const (
	BadSyntax   Code = "bad-syntax"   // the text is not TOML
	UnknownKey  Code = "unknown-key"  // nothing reads the key
	MissingKey  Code = "missing-key"  // a key that is needed is not given
	BadOverride Code = "bad-override" // a --set argument names no key
)

// Errors in a scenario, or in a choice of its parts.
const (
	UnknownName     Code = "unknown-name"      // no workload, engine, strategy or profile has the name
	AmbiguousChoice Code = "ambiguous-choice"  // a command needs one workload, engine or strategy, and has several
	UnboundWorkload Code = "unbound-workload"  // the engines serve different models, and a workload lists none
	NoInputLengths  Code = "no-input-lengths"  // neither the traffic nor its keys give the prompts' lengths
	NoOutputLengths Code = "no-output-lengths" // likewise for the outputs
	NoSpan          Code = "no-span"           // every request arrives at one instant
	EmptyTraffic    Code = "empty-traffic"     // a workload has no requests
	MissingPrice    Code = "missing-price"     // a GPU has no price of a kind that the scenario needs
	BadAvailability Code = "bad-availability"  // a trace of spot nodes cannot be read
)

// Warnings about a scenario.
const (
	DefaultSLO         Code = "default-slo"          // no latency limit is given
	BuiltInPrice       Code = "built-in-price"       // a GPU has the catalogue's price
	ReservedNotCheaper Code = "reserved-not-cheaper" // a commitment could save nothing
	PartOfNodeBilled   Code = "part-of-node-billed"  // whole nodes are priced, and only GPUs are billed
	EngineUnused       Code = "engine-unused"        // no workload lists it
	QuotaUnused        Code = "quota-unused"         // no engine runs on its GPU
	AssumedTransfer    Code = "assumed-transfer"     // a split engine gives no rate for its KV transfer
	MismatchedPools    Code = "mismatched-pools"     // its pools' profiles name different models or engines
	OldVersion         Code = "old-version"          // a newer version of the scenario has other defaults
	NotSimulated       Code = "not-simulated"        // a manifest says something that the simulator leaves out
	HeldTooBriefly     Code = "held-too-briefly"     // the gateway rejects work that its class would let wait
	AdaptersFree       Code = "adapters-free"        // a workload has adapters, and its engine no limit on them
)

// Errors in a sweep.
const (
	BadAxis      Code = "bad-axis"      // a --vary argument cannot be used
	BadShard     Code = "bad-shard"     // a file is no whole shard of the sweep, or repeats one
	MissingShard Code = "missing-shard" // a merge lacks some of the sweep
)
