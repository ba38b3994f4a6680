package strategy

import "github.com/surgeplan/surgeplan/internal/diag"

// Pitfalls lists the ways in which settings cannot work as their author must have meant.
// They are the given settings with Min resolved. Each message is a sentence without its subject.
func (s Settings) Pitfalls(env Env) diag.List {
	all := s.Policy.pitfalls(s.Common, env)
	gateway := s.Fleet.Gateway
	if gateway.Overflow && !gateway.Bounded && gateway.ReplicaCap == 0 && !s.Traits().CapsRequests {
		all.Warnf(diag.IneffectiveSetting, "overflows only while no replica is ready, since its replicas' queues "+
			"have no bound.%s", diag.Advice(" Set fleet.max_per_replica or max_queue."))
	}
	starts, coldStart := s.Fleet.Cluster.Starts, env.Profile.ColdStart
	skips := s.Pool.Skips | starts.NodeCache | starts.SharedStore
	if skips != 0 && skips.Skip(coldStart) == coldStart && coldStart.Total() > 0 {
		all.Warnf(diag.IneffectiveSetting, "skips no time, since the engine's cold start has none of the phases "+
			"named.%s", diag.Advice(` Give its cold_start as a table, such as { weights = "62s" }.`))
	}
	return all
}

// Caveats lists, in the same form, why a run of the given settings may flatter or wrong them.
func (s Settings) Caveats(env Env) diag.List { return s.Policy.caveats(s.Common, env) }
