package load

import (
	"bytes"
	"slices"

	"github.com/BurntSushi/toml"
)

// Excerpt writes the scenario for a file in the given folder, with the overrides made and with only one of its engines.
func (s Starter) Excerpt(folder string, overrides []string, engine string) ([]byte, error) {
	text, err := s.Text(folder)
	if err != nil {
		return nil, err
	}
	file, err := Document{Text: text, Overrides: overrides}.parse()
	if err != nil {
		return nil, err
	}
	keys := file.Root().Raw()
	engines, _ := keys["engine"].([]map[string]any)
	keys["engine"] = slices.DeleteFunc(engines, func(e map[string]any) bool { return e["name"] != engine })
	workloads, _ := keys["workload"].([]map[string]any)
	for _, w := range workloads {
		delete(w, "engines")
	}
	var out bytes.Buffer
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	err = encoder.Encode(keys)
	return out.Bytes(), err
}
