package live

import (
	"encoding/json"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
)

// ReadSchema reads a JSON schema, alone or within the response_format of a request.
func ReadSchema(path string) (json.RawMessage, error) {
	text, err := textfile.ReadAll(path, 4<<20)
	if err != nil {
		return nil, err
	}
	const fix = `give a JSON schema, such as {"type": "object", "properties": {"answer": {"type": "string"}}}`
	var keys map[string]json.RawMessage
	if err := jsonfile.Decode(path, text, &keys, fix); err != nil {
		return nil, err
	}
	// The text is kept as it is, since the order of properties is that of the output.
	for _, wrapper := range []string{"response_format", "json_schema", "schema"} {
		var inner map[string]json.RawMessage
		if json.Unmarshal(keys[wrapper], &inner) == nil {
			text, keys = keys[wrapper], inner
		}
	}
	if len(keys) == 0 {
		return nil, diag.At(path, 1).Errorf(diag.BadFile, "this constrains nothing; %s", fix)
	}
	return text, nil
}
