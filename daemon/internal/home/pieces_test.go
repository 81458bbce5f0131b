package home

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"docket/statebus"
)

// noisy returns a shard with so many marks, which do not compress.
func noisy(marks int) page {
	var e Entry
	dice := rand.New(rand.NewPCG(1, 1))
	for i := range marks {
		e.Mark(fmt.Sprint(i), fmt.Sprint(dice.Uint64()))
	}
	return page{Shard: &shard{Of: 1, Tickets: map[string]Entry{"86a": e}}}
}

func TestPiecesCountOnlyTogether(t *testing.T) {
	whole := noisy(500)
	pieces, err := whole.cut(3000)
	if err != nil || len(pieces) < 3 {
		t.Fatalf("%d pieces: %v", len(pieces), err)
	}
	var all []sheet
	for _, p := range pieces {
		all = append(all, sheet{page: p, Entry: statebus.Entry{Record: &statebus.Record{}}})
	}
	if got := joined(all); !reflect.DeepEqual(got[len(got)-1].page, whole) {
		t.Error("the pieces do not give the page")
	}
	for i := range all {
		some := slices.Clone(all)
		some[i] = all[(i+1)%len(all)] // one is missing, and another was posted twice
		if len(joined(some)) != len(some) {
			t.Errorf("there is a page without piece %d", i)
		}
	}
}

func TestAPageOfTooManyPiecesIsRefusedBeforeAnyIsWritten(t *testing.T) {
	pieces, err := noisy(10_000).cut(3000)
	if len(pieces) > 0 || !strings.Contains(fmt.Sprint(err), "raise clickup.commentLimit") {
		t.Errorf("%d pieces: %v", len(pieces), err)
	}
}
