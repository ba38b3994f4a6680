package predict

import (
	"path/filepath"
	"regexp"
	"strings"
)

// savedName matches OWNER--MODEL, as Hugging Face's cache names its folders.
var savedName = regexp.MustCompile(`(?:^|/)(?:models--([\w.-]+?)--([\w.-]+)/|` +
	`([\w.-]+?)--([\w.-]+?)(?:[_.-]config)?\.json$)`)

// PublishedName returns the Hugging Face name that the path of a config spells out, or "".
func PublishedName(config string) string {
	m := savedName.FindStringSubmatch(filepath.ToSlash(config))
	if m == nil {
		return ""
	}
	return m[1] + m[3] + "/" + m[2] + m[4]
}

// NameByPath returns what the path of its config calls a model, or "". A file or a folder may be called anything, so
// its plain name counts only if it is that of a model of this size.
func (a Architecture) NameByPath(config string) string {
	config, _ = filepath.Abs(config)
	if name := PublishedName(config); name != "" {
		return name
	}
	name := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(config, "config.json")), ".json")
	name = strings.TrimRight(name, "_.-")
	if named, found := FindModel(name); found && named.SimilarSize(a) {
		return name
	}
	return ""
}
