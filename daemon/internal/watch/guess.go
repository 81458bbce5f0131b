package watch

import (
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"docket/clickup"
)

const (
	// minCrowd is how many rows it takes for one to stand out among them.
	minCrowd = 10
	// rowsPerOddOne is how few may differ from a crowd: one, and another for so many rows.
	rowsPerOddOne = 30
)

// A trait is the hash of one thing that a row shows, such as a tag or a word of its title.
type trait uint64

var seed = maphash.MakeSeed()

// traitsOf returns what people can change of a ticket, in no order and each once.
func traitsOf(t clickup.Task) (traits []trait) {
	add := func(kind string, values ...string) {
		for _, v := range values {
			traits = append(traits, trait(maphash.Comparable(seed, [2]string{kind, v})))
		}
	}
	add("title", strings.Fields(t.Name)...)
	add("description", t.Description)
	add("status", t.Status.Name)
	add("priority", t.Priority)
	add("parent", t.Parent)
	add("list", t.List.ID)
	add("location", t.Locations...)
	add("tag", t.Tags...)
	add("blocker", t.BlockedBy...)
	for _, u := range t.Assignees {
		add("assignee", u.ID)
	}
	for _, f := range t.Fields {
		add(f.ID, string(f.Value))
	}
	for i, date := range []time.Time{t.Start, t.Due} {
		traits = append(traits, trait(maphash.Comparable(seed, [2]int64{int64(i), date.UnixMilli()})))
	}
	slices.Sort(traits)
	return slices.Compact(traits)
}

func sum(traits []trait) (all trait) {
	for _, t := range traits {
		all += t
	}
	return all
}

// guessComments marks the rows of a page whose likeliest cause is a comment, so that a
// command need not wait behind a bulk edit. A bare row is one, unless most rows are. For
// a ticket that the poller has never seen, the sign is that it does not fit in: a bulk edit
// leaves its tickets alike, and often takes them in the order of their creation.
func guessComments(rows []Row, traits [][]trait) {
	fresh, bare := 0, 0
	for _, row := range rows {
		if row.Fresh {
			fresh++
		}
		if row.Bare {
			bare++
		}
	}
	if bare < minCrowd || bare <= fresh/2 {
		for i := range rows {
			rows[i].Likely = rows[i].Bare
		}
	}
	if fresh == 0 || len(rows) < minCrowd {
		return
	}
	few := 1 + len(rows)/rowsPerOddOne
	for _, i := range slices.Concat(unlike(traits, few), outOfOrder(rows, few)) {
		rows[i].Likely = true
	}
}

// unlike returns the rows that lack a trait which all but a few have.
func unlike(traits [][]trait, few int) (rows []int) {
	having := map[trait]int{}
	for _, t := range slices.Concat(traits...) {
		having[t]++
	}
	for t, n := range having {
		if lacking := len(traits) - n; lacking == 0 || lacking > few {
			continue
		}
		for i, shown := range traits {
			if !slices.Contains(shown, t) {
				rows = append(rows, i)
			}
		}
	}
	return rows
}

// outOfOrder returns the rows on both sides of each break in the order of creation, if
// the page keeps to that order, up or down, with only a few breaks.
func outOfOrder(rows []Row, few int) (odd []int) {
	steps := map[int][]int{} // by direction, the rows that a step leads to
	for i := 1; i < len(rows); i++ {
		direction := rows[i].Created.Compare(rows[i-1].Created)
		steps[direction] = append(steps[direction], i)
	}
	for _, breaks := range [][]int{steps[-1], steps[1]} {
		if len(breaks) > few {
			continue
		}
		for _, i := range breaks {
			odd = append(odd, i-1, i)
		}
	}
	return odd
}
