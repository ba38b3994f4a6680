package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/simcore"
)

// roleLabel marks the objects of each pool in llm-d.
const roleLabel = "llm-d.ai/role"

// splitAdvice ends a warning about a split deployment that is planned as one pool.
var splitAdvice = diag.Either("Only an engine with prefill and decode tables gets both pools.",
	"Only an engine that is split into prefill and decode gets both pools.")

var roleWord = regexp.MustCompile(`prefill|decode`)

// roleIn returns the role that the first of some names has, or Whole. One that has both words names neither.
func roleIn(names ...node) simcore.Role {
	for _, name := range names {
		found := slices.Compact(roleWord.FindAllString(strings.ToLower(name.text()), -1))
		for _, role := range simcore.Roles {
			if len(found) == 1 && found[0] == role.String() {
				return role
			}
		}
	}
	return simcore.Whole
}

// roleOf returns the pool of a split deployment that an autoscaler scales, or Whole if it does not say.
func roleOf(root node) simcore.Role {
	spec := root.at("spec")
	if !spec.at("scaleTargetRef").exists() {
		return simcore.Whole
	}
	return roleIn(root.at("metadata", "labels", roleLabel), spec.at("subTargetSelector", "roleName"),
		spec.at("scaleTargetRef", "name"), root.at("metadata", "name"))
}

// forRole keeps the autoscalers of the pool that is asked for, or else those that may be of any.
func (r *reader) forRole(found []autoscaler) []autoscaler {
	wanted := r.hints.Role
	if r.hints.Resource != "" || len(found) == 0 {
		return found
	}
	if wanted == simcore.Whole {
		return r.withoutPrefill(found)
	}
	for _, role := range []simcore.Role{wanted, simcore.Whole} {
		kept := slices.DeleteFunc(slices.Clone(found), func(a autoscaler) bool { return roleOf(a.root) != role })
		if len(kept) > 0 {
			return kept
		}
	}
	r.fail(found[0].root, diag.NoAutoscaler, "the file has no autoscaler for the %s pool%s", wanted,
		diag.Advicef(`; give each pool its own manifest or kind, as in %[1]s = { manifest = "%[1]s.yaml" }`, wanted))
	return found
}

// withoutPrefill keeps the decode pool's autoscaler, of a file that has just one for each pool.
func (r *reader) withoutPrefill(found []autoscaler) []autoscaler {
	for i, a := range found {
		if len(found) == 2 && roleOf(a.root) == simcore.Decode && roleOf(found[1-i].root) == simcore.Prefill {
			r.warnOfUnsplit(found[1-i].root)
			return found[i : i+1]
		}
	}
	return found
}

// checkRole warns of an autoscaler that is planned on other pods than its own.
func (r *reader) checkRole(root node) {
	switch own, wanted := roleOf(root), r.hints.Role; {
	case own != simcore.Whole && wanted != simcore.Whole && own != wanted:
		r.warn(root, diag.ManifestReadAs, "It seems to scale %s pods, and is planned for the %s pool.", own, wanted)
	case wanted != simcore.Whole:
	case own == simcore.Prefill:
		r.warn(root, diag.NotSimulated, "It scales prefill pods, which also decode here. %s", splitAdvice)
	default:
		r.warnOfPrefillPods()
	}
}

func (r *reader) warnOfPrefillPods() {
	for _, d := range r.documents {
		labels := d.at("spec", "template", "metadata", "labels")
		if roleIn(d.at("metadata", "labels", roleLabel), labels.at(roleLabel)) == simcore.Prefill {
			r.warnOfUnsplit(d)
			return
		}
	}
}

func (r *reader) warnOfUnsplit(at node) {
	if !r.leftOutPrefill {
		r.warn(at, diag.NotSimulated, "Its prefill pods are left out, and the others do all the work. %s", splitAdvice)
	}
	r.leftOutPrefill = true
}

// ownKey returns a comment's key without the name of the pool that is read. It is false for the other pool's.
func (r *reader) ownKey(key string) (string, bool) {
	for _, role := range simcore.Roles {
		if own, found := strings.CutPrefix(key, role.String()+"."); found {
			return own, role == r.hints.Role
		}
	}
	return key, true
}
