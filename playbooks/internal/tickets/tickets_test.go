package tickets

import (
	"reflect"
	"strings"
	"testing"

	"docket/playbooks/run"
)

// The table is read by reflection, so this does what the compiler cannot.
func TestEveryRowIsComplete(t *testing.T) {
	payload := reflect.TypeFor[run.TicketOp]()
	if want := payload.NumField() - 2; len(table) != want { // ID and Mentions are none.
		t.Errorf("Step has %d rows for the %d operations of run.TicketOp", len(table), want)
	}
	for _, r := range table {
		if _, ok := payload.FieldByName(r.Name); !ok {
			t.Errorf("run.TicketOp has no field %s", r.Name)
		}
		if _, ok := r.zero.(operation); !ok && r.Tag.Get("yaml") != "" {
			t.Errorf("%s has a key, and needs check, describe and render", r.Name)
		}
		_, changes := r.zero.(changer)
		_, reads := r.zero.(reader)
		if changes == reads {
			t.Errorf("%s needs one of apply and read", r.Name)
		}
		if reads && r.Tag.Get("yaml") != "" && r.Tag.Get("alone") == "" {
			t.Errorf("%s is the output of its step, so it must be alone there", r.Name)
		}
	}
}

func TestEveryArgumentOfAToolIsDescribed(t *testing.T) {
	for name, tool := range tools {
		for key := range strings.FieldsSeq(tool.required + " " + tool.optional) {
			if tags, schema := argument(key); schema == "" || tags.Get("help") == "" {
				t.Errorf("%s takes %s, which needs a field of arguments with its help", name, key)
			}
		}
	}
}
