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
	if len(seen) != len(table) {
		t.Errorf("%d rows for %d payloads", len(table), len(seen))
	}
}
