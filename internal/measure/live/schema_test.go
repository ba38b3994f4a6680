package live

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

func TestASchemaIsReadAloneOrFromARequest(t *testing.T) {
	const schema = `{"type": "object", "properties": {"z": {}, "schema": {}}}`
	for _, text := range []string{
		schema, "\ufeff" + schema, `{"name": "a", "schema": ` + schema + `}`,
		`{"model": "m", "response_format": {"type": "json_schema", "json_schema": {"schema": ` + schema + `}}}`,
	} {
		if got := testkit.Must(ReadSchema(testkit.Write(t, "s.json", text))); string(got) != schema {
			t.Errorf("got %s from %s", got, text)
		}
	}
	for text, want := range map[string]string{"{}": "constrains nothing", "[1]": "not a JSON object", "{\n\"a\"": "s.json:2"} {
		_, err := ReadSchema(testkit.Write(t, "s.json", text))
		testkit.BadInput(t, err, want, "give a JSON schema")
	}
}
