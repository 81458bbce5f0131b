package statebus

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"docket/clickup"
)

func stateOf(key, value string) State {
	return State{Key: key, Value: value, Tickets: []string{"86abc", "OPS-7"}, Written: time.UnixMilli(1798195726009).UTC(), Proof: "0a1b"}
}

func TestTheLargestStateFits(t *testing.T) {
	s := stateOf(strings.Repeat("k", MaxStateKey), strings.Repeat("x", MaxStateValue(minLimit)))
	s.Tickets, s.Proof = []string{"86abc123456789", "OPERATIONS-1234567"}, strings.Repeat("f", 24)
	if body, err := s.Comment(strings.Repeat("a", MaxAgentName)); err != nil || length(body) > minLimit {
		t.Errorf("its comment has %d characters: %v", length(body), err)
	}
}

func TestAnEditOfAStateIsNoticed(t *testing.T) {
	body, _ := stateOf("wave", "two").Comment("rollout")
	whole := body.String()
	heading, rest, _ := strings.Cut(whole, "\n")
	edits := []string{heading, rest, whole + "\nthanks", "see\n" + whole, whole[:len(whole)-20]}
	for i, r := range whole {
		if r > ' ' && r < 127 {
			edits = append(edits, whole[:i]+"#"+whole[i+1:])
		}
	}
	for _, edited := range edits {
		_, err := ReadState(clickup.Text(edited))
		damage, ok := errors.AsType[*StateError](err)
		if !IsState(clickup.Text(edited)) || !ok || !slices.Contains(damage.Keys, "wave") {
			t.Errorf("%q gives %#v", edited, err)
		}
	}
}

// FuzzStateMarker holds that any text is read without a panic, and that whatever it is
// stored as comes back exactly, and is nothing else to the daemon.
func FuzzStateMarker(f *testing.F) {
	body, _ := stateOf("wave", "2").Comment("")
	for _, seed := range []string{body.String(), "", "!approve", "docket:state:v2::", "docket:v1:ab:", "docket:v1:", label, "a  b\n\n\u200b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ReadState(clickup.Text(text)); err == nil && !IsState(clickup.Text(text)) {
			t.Errorf("%+v is read from what is no state", s)
		}
		want := stateOf("key", text)
		body, err := want.Comment("")
		if err != nil {
			t.Fatal(err)
		}
		got, err := ReadState(clickup.Text(body.String()))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v; -want +got:\n%s", err, diff)
		}
		if e := Keyless(Options{}).decode("86abc", clickup.Comment{Body: body}); e.Spoken() || e.Record != nil || e.Err != nil {
			t.Errorf("it is read as %+v", e)
		}
	})
}
