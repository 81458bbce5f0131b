package host

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"docket/playbooks/run"
)

func TestEveryWordIsForARunOrForTheTicket(t *testing.T) {
	for _, w := range Words() {
		steers := w.when != nil && w.who != nil
		if (w.steer != nil) == (w.do != nil) || w.steer != nil && !steers || steers != w.Steers() || w.Help == "" {
			t.Errorf("!%s needs help, and either when, who and steer, or do", w.Name)
		}
	}
}

// A further reserved word would stop the playbooks that have it from loading.
func TestNoMoreWordsAreReserved(t *testing.T) {
	var reserved []string
	for _, w := range Words() {
		if w.Reserved {
			reserved = append(reserved, w.Name)
		}
	}
	want := strings.Fields("answer approve cancel help pause reject resume retry run skip status")
	if slices.Sort(reserved); !reflect.DeepEqual(reserved, want) {
		t.Errorf("got %v", reserved)
	}
}

func TestAnUnknownWordDoesNothing(t *testing.T) {
	r := run.Run{State: run.Waiting, Steps: []run.Step{{Wait: &run.Wait{For: run.ForApproval}}}}
	for _, word := range []string{"", "yes", "APPROVE", "status"} {
		steer := run.Steer{Command: run.Command{Word: word}, By: run.Person{ID: "1", Role: run.Member}}
		if sig, err := Judge(r, steer); sig != nil || err == nil {
			t.Errorf("%q gives %v, %v", word, sig, err)
		}
	}
}

func TestNoTriggerMatchesAnEmptyEvent(t *testing.T) {
	for _, row := range append(TriggerTypes(), TriggerType{}) {
		if (Trigger{Type: row.Type}).Match(Event{}) {
			t.Errorf("a %q trigger does", row.Type)
		}
	}
}
