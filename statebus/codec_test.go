package statebus

import (
	"encoding/json"
	"strings"
	"testing"

	"docket/clickup"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/statebus/internal/seal"
)

func offline() *Bus { return New(Options{Key: testKey, CommentLimit: 8000}) }

func TestUnknownFieldsAreIgnored(t *testing.T) {
	b := offline()
	line := b.keys.Sign("t1", []byte(`{"epoch":2,"seq":3,"later":[1],"run":{"id":"r1","state":"running","also":{}}}`))
	e := b.decode("t1", clickup.Comment{Body: clickup.Text(line)})
	if e.Record == nil || e.Record.Rank != (Rank{2, 3}) || e.Record.Run.State != run.Running {
		t.Errorf("got %+v, %v", e.Record, e.Err)
	}
}

func TestAConfidentialRecordShowsOnlyItsStandingWithoutTheKey(t *testing.T) {
	b := offline()
	r := run.Run{ID: "r1", Confidential: true, Steps: []run.Step{{Path: "a", Output: run.JSON(`"salaries"`)}}}
	r.State, r.Input, r.Event.Text = run.Waiting, run.JSON(`"salaries"`), "salaries"
	r.Steps[0].Wait = &run.Wait{For: run.ForApproval, Question: "salaries"}
	body, err := b.encode("t1", nil, Record{Run: &r})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := seal.Find(body.String())
	payload, _, _ := b.keys.Open("t1", s)
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(payload, &fields); err != nil || len(fields) != 2 || strings.Contains(string(payload), "salaries") {
		t.Errorf("the payload is %s (%v)", payload, err)
	}
	if e := b.decode("t1", clickup.Comment{Body: body}); e.Record == nil || e.Altered || string(e.Record.Run.Steps[0].Output) != `"salaries"` {
		t.Errorf("with the key: %+v", e)
	}
	e := Keyless(Options{}).decode("t1", clickup.Comment{Body: body})
	if e.Record == nil || e.Record.Run.State != run.Waiting || e.Record.Run.Question() == nil {
		t.Errorf("without it: %+v", e)
	}
}

// FuzzDecode tries text as anyone can post it, and as a payload under a good
// signature, which gets past the first check.
func FuzzDecode(f *testing.F) {
	b := offline()
	genuine := `{"epoch":1,"seq":1,"answers":["1"],"run":{"id":"r1","state":"waiting","steps":[{"path":"a","wait":{"for":"approval"}}]}}`
	line := b.keys.Sign("t1", []byte(genuine))
	for _, seed := range []string{genuine, line, "card\n" + line, line[:60], "docket:v2:abc:", `{"sealed":"AAAA"}`, `{"order":{},"seen":{}}`, "null"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e := b.decode("t1", clickup.Comment{Body: clickup.Text(text)})
		if e.Record != nil && !sameSentinel(clickup.Text(text), clickup.Text(line)) {
			t.Fatalf("%q verifies", text)
		}
		signed := b.decode("t1", clickup.Comment{ID: "c1", Body: clickup.Text(b.keys.Sign("t1", []byte(text)))})
		if signed.Spoken() {
			t.Fatal("a record passes for a person's words")
		}
		l := b.Ledger("t1")
		l.add(e)
		l.add(signed)
		for _, s := range l.Runs() {
			card.Render(*s.Run, card.Style{Limit: 4000})
		}
	})
}
