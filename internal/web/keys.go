package web

import "maps"

// table is a scenario's keys, or those of one of its tables.
type table = map[string]any

func lookUp(value any, path ...string) any {
	for _, key := range path {
		t, _ := value.(table)
		value = t[key]
	}
	return value
}

// setKey sets the key at a path, or with a nil value removes it. It copies the tables below t that it changes.
func setKey(t table, value any, path ...string) {
	switch key := path[0]; {
	case len(path) > 1:
		shared, _ := t[key].(table)
		own := table{}
		maps.Copy(own, shared)
		t[key] = own
		setKey(own, value, path[1:]...)
	case value == nil:
		delete(t, key)
	default:
		t[key] = value
	}
}

// tablesOf returns an array of tables, in whichever way it was written.
func tablesOf(value any) []table {
	tables, _ := value.([]table)
	inline, _ := value.([]any)
	for _, item := range inline {
		tables = append(tables, item.(table)) // the scenario was checked
	}
	return tables
}
