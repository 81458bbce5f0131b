package playbooks

import (
	"reflect"
	"strings"
	"testing"

	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/internal/format"
	"docket/playbooks/strict"
)

func TestTheLoaderKnowsEveryRowOfTheTriggerTable(t *testing.T) {
	var types []string
	unused := map[string]bool{}
	for _, key := range strict.Keys[format.TriggerKeys]()[4:] { // the first four belong to all
		unused[key] = true
	}
	declared := strings.Join(strict.Keys[format.TriggerKeys](), " ") + " "
	for _, row := range host.TriggerTypes() {
		types = append(types, string(row.Type))
		for _, key := range row.Keys {
			delete(unused, key)
			if !strings.Contains(declared, " "+key+" ") {
				t.Errorf("format.TriggerKeys lacks the key %s of %s", key, row.Type)
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("no trigger has the keys %v", unused)
	}
	for _, holder := range []reflect.Type{reflect.TypeFor[format.TriggerKeys](), reflect.TypeFor[memory.Event]()} {
		if field, _ := holder.FieldByName("Type"); field.Tag.Get("enum") != strings.Join(types, ",") {
			t.Errorf("%s takes the types %s, and the table has %v", holder, field.Tag.Get("enum"), types)
		}
	}
}
