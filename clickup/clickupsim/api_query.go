package clickupsim

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
	"strconv"
	"time"
)

// index has an entry for every date_updated that a ticket ever had, so that a
// query costs what it returns, however large the workspace.
type index struct {
	entries  []entry
	unsorted bool
}

type entry struct {
	updated int64
	ticket  *ticket
}

func (e entry) compare(other entry) int {
	return cmp.Or(cmp.Compare(e.updated, other.updated), cmp.Compare(e.ticket.number, other.ticket.number))
}

func (ix *index) add(updated time.Time, t *ticket) {
	e := entry{updated.UnixMilli(), t}
	ix.unsorted = ix.unsorted || len(ix.entries) > 0 && e.compare(ix.entries[len(ix.entries)-1]) < 0
	ix.entries = append(ix.entries, e)
}

// between returns the entries from one millisecond to another, both included.
func (ix *index) between(from, to int64) []entry {
	if ix.unsorted {
		slices.SortFunc(ix.entries, entry.compare)
		ix.unsorted = false
	}
	rest := ix.entries[sort.Search(len(ix.entries), func(i int) bool { return ix.entries[i].updated >= from }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].updated > to })]
}

func (s *Sim) getTeamTasks(x *exchange) (any, error) {
	lists := x.query["list_ids[]"]
	if limit := s.switches.MaxListIDs; limit > 0 && len(lists) > limit {
		return nil, errManyLists
	}
	return s.page(x, func(t *Task) bool {
		home := s.listByID[t.List]
		return (selects(lists, t.List) || !s.switches.HomeListOnly && selects(lists, t.Locations...)) &&
			selects(x.query["space_ids[]"], home.Space) && selects(x.query["project_ids[]"], home.Folder)
	})
}

func (s *Sim) getListTasks(x *exchange) (any, error) {
	l, shared := x.list, x.flag("include_timl")
	return s.page(x, func(t *Task) bool { return t.List == l.ID || shared && slices.Contains(t.Locations, l.ID) })
}

func (x *exchange) flag(name string) bool { return x.query.Get(name) == "true" }

func (x *exchange) number(name string, absent int64) int64 {
	n, err := strconv.ParseInt(x.query.Get(name), 10, 64)
	if err != nil {
		return absent
	}
	return n
}

// selects reports whether a filter is absent or has one of the values.
func selects(filter []string, values ...string) bool {
	return len(filter) == 0 || slices.ContainsFunc(values, func(v string) bool { return slices.Contains(filter, v) })
}

// filter returns the test for the parameters that both task queries have.
func (s *Sim) filter(x *exchange) func(*Task) bool {
	closed, subtasks, archived := x.flag("include_closed"), x.flag("subtasks"), x.flag("archived")
	statuses, tags, assignees := x.query["statuses[]"], x.query["tags[]"], x.query["assignees[]"]
	return func(t *Task) bool {
		return !s.gone(t) && !s.listByID[t.List].hidden && t.Archived == archived &&
			(closed || t.StatusType != "closed") && (subtasks || t.Parent == "") &&
			selects(statuses, t.Status) && selects(tags, t.Tags...) && selects(assignees, t.Assignees...)
	}
}

// indexed yields the tasks as the index has them, in the query's order.
func (s *Sim) indexed(x *exchange) iter.Seq[*Task] {
	from := x.number("date_updated_gt", math.MinInt64) + when[int64](s.switches.StrictSince, 1)
	entries := s.index.between(from, x.number("date_updated_lt", math.MaxInt64)-1)
	if x.query.Get("order_by") != "updated" {
		entries = slices.SortedFunc(slices.Values(entries), func(a, b entry) int {
			return cmp.Or(a.ticket.latest().Created.Compare(b.ticket.latest().Created), cmp.Compare(a.ticket.number, b.ticket.number))
		})
	}
	ordered := slices.Backward(entries)
	if x.flag("reverse") {
		ordered = slices.All(entries)
	}
	return func(yield func(*Task) bool) {
		for _, e := range ordered {
			t := e.ticket.ago(time.Duration(e.ticket.lag * float64(s.faults.IndexLag)))
			if t != nil && t.Updated.UnixMilli() == e.updated && !yield(t) {
				return
			}
		}
	}
}

func (s *Sim) page(x *exchange, inScope func(*Task) bool) (any, error) {
	if !slices.Contains([]string{"", "id", "created", "updated", "due_date"}, x.query.Get("order_by")) {
		return nil, errOrder
	}
	size := 100 - when(s.switches.ShortPages, 7)
	skip, wanted := x.number("page", 0)*int64(size), s.filter(x)
	rows, last := []wireTask{}, true
	for t := range s.indexed(x) {
		if !wanted(t) || !inScope(t) {
			continue
		}
		if skip--; skip >= 0 {
			continue
		}
		if last = len(rows) < size; !last {
			break
		}
		if s.switches.FreshRows {
			t = s.byTaskID[t.ID].latest()
		}
		rows = append(rows, s.wireRow(x, t))
	}
	x.Listed = each(rows, func(w wireTask) string { return w.ID })

	if !last && x.dice.Float64() < s.faults.PageDrift {
		t, bot := s.byTaskID[x.Listed[x.dice.IntN(size)]], actor{user: clickBot}
		s.commit(bot, t, s.touched(bot, t, true), TaskEdited, "time")
	}
	if s.switches.NoLastPage {
		return object{"tasks": rows}, nil
	}
	return object{"tasks": rows, "last_page": last}, nil
}
