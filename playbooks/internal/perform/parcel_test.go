package perform

import (
	"testing"

	"docket/playbooks/run"
)

func TestOnlyAReceiptThatSaysSoIsDone(t *testing.T) {
	for data, want := range map[string]run.Outcome{
		`{"outcome":0}`: run.Done, `{"outcome":1}`: run.Errored,
		`{}`: run.Uncertain, `null`: run.Uncertain, `{"outcome":null}`: run.Uncertain,
		`{"outcome":"done"}`: run.Uncertain, ``: run.Uncertain,
	} {
		got := new(Local).receive(t.Context(), run.Effect{Script: new(run.Script)}, []byte(data))
		if got.Outcome != want {
			t.Errorf("%s has the outcome %d, want %d", data, got.Outcome, want)
		}
	}
}
