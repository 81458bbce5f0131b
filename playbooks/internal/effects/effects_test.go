package effects

import (
	"reflect"
	"testing"

	"docket/playbooks/run"
)

func TestEveryPayloadHasARowOfItsOwn(t *testing.T) {
	seen := map[string]bool{}
	for field := range reflect.TypeFor[run.Effect]().Fields() {
		if field.Type.Kind() != reflect.Pointer {
			continue
		}
		var e run.Effect
		reflect.ValueOf(&e).Elem().FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
		row := Of(&e)
		if row.By == 0 || seen[row.Name] || (row.By == Local) != (row.Do != nil) {
			t.Errorf("run.Effect.%s has the row %+v; give it one with its performer", field.Name, row)
		}
		seen[row.Name] = true
	}
	seen[Of(&run.Effect{Git: &run.Git{Op: run.Diff}}).Name] = true // one payload has two rows
	for _, row := range table {
		if row.is != nil && !seen[row.Name] {
			t.Errorf("no payload has the row %s", row.Name)
		}
	}
}

// Add puts a row in the table for the length of a test.
func Add(t *testing.T, row Row) {
	table = append(table, row)
	t.Cleanup(func() { table = table[:len(table)-1] })
}
