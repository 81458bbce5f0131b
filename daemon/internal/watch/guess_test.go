package watch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"docket/clickup"
)

// likely is a sink that keeps the rows which are most likely comments.
type likely []string

func (l *likely) Walked(time.Time) {}

func (l *likely) Offer(r Row) bool {
	if r.Likely {
		*l = append(*l, r.ID)
	}
	return true
}

func TestACommentStandsOutInABulkEdit(t *testing.T) {
	tag := func(t *clickup.Task) { t.Tags = []string{"bulk"} }
	for _, c := range []struct {
		name          string
		seen, inOrder bool
		edit          func(*clickup.Task)
		both          bool // the edit has touched the commented ticket too
		want          []string
	}{
		{"only its date has moved", true, false, func(t *clickup.Task) { t.Description = t.ID }, false, []string{"7"}},
		{"it lacks the tag", false, false, tag, false, []string{"7"}},
		{"it lacks the word", false, false, func(t *clickup.Task) { t.Name += " (Q3)" }, false, []string{"7"}},
		{"it is out of order", false, true, tag, true, []string{"50", "7"}},
		{"nothing tells", false, false, tag, true, nil},
		{"rows do not show the edit", true, false, func(*clickup.Task) {}, false, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got likely
			p := Poller{Client: clickup.New(clickup.Options{}), Sink: &got}
			var page []clickup.Task
			for i := range 100 {
				date := time.Unix(int64(1+i), 0)
				page = append(page, clickup.Task{ID: fmt.Sprint(i), Name: fmt.Sprint("Ticket ", i), Created: date, Updated: date})
			}
			if c.seen {
				p.offer(page)
			}
			commented := page[7]
			page = slices.Delete(page, 7, 8)
			if !c.inOrder {
				rand.New(rand.NewPCG(1, 2)).Shuffle(len(page), func(i, j int) { page[i], page[j] = page[j], page[i] })
			}
			page = slices.Insert(page, 50, commented)
			for i := range page {
				page[i].Updated = time.Unix(int64(1000+i), 0)
				if i != 50 || c.both {
					c.edit(&page[i])
				}
			}
			p.offer(page)
			if !slices.Equal(got, c.want) {
				t.Errorf("guessed %v, want %v", got, c.want)
			}
		})
	}
}
