package tickets

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"docket/playbooks/run"
)

// The table is read by reflection, so this does what the compiler cannot.
func TestEveryRowIsComplete(t *testing.T) {
	payload := reflect.TypeFor[run.TicketOp]()
	for field := range payload.Fields() {
		named := func(r row) bool { return r.Name == field.Name }
		if !slices.Contains([]string{"ID", "Mentions", "Edit"}, field.Name) && !slices.ContainsFunc(table, named) {
			t.Errorf("Step has no row for %s of run.TicketOp", field.Name)
		}
	}
	for _, r := range table {
		_, requests := r.value.(run.TicketEdit)
		if _, field := payload.FieldByName(r.Name); field == requests {
			t.Errorf("%s needs one of Requests and a field in run.TicketOp", r.Name)
		}
		if _, ok := r.value.(operation); !ok && r.Tag.Get("yaml") != "" {
			t.Errorf("%s has a key, and needs check, describe and render", r.Name)
		}
		_, changes := r.value.(changer)
		_, reads := r.value.(reader)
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
