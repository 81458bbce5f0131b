package watch

import (
	"slices"
	"time"

	"docket/clickup"
	"docket/internal/times"
)

// maxRenames is how many renames a layout remembers. The scan brings the marks of open
// tickets up to date long before that many have followed.
const maxRenames = 10

// Layout is what a list and its columns were called when docket last read it. Marks hold
// names, and a rename updates no ticket, so only the layout can tell a rename from a move.
// The checkpoint holds it, for what is renamed while docket is down.
type Layout struct {
	Name    string    `json:"name"`
	Columns []column  `json:"columns"`
	Since   time.Time `json:"since"` // of renames before that, nothing is known
	Renames []rename  `json:"renames,omitempty"`
}

// column is a status, with its name folded.
type column struct {
	Name string             `json:"name"`
	Type clickup.StatusType `json:"type"`
	ID   string             `json:"id,omitempty"`
}

func columnOf(s clickup.Status) column { return column{clickup.Fold(s.Name), s.Type, s.ID} }

func (c column) is(s clickup.Status) bool { return c.Name == clickup.Fold(s.Name) && c.Type == s.Type }

// rename is the columns that one read of a list found with another name or type.
type rename struct {
	At     time.Time `json:"at"`
	Marked time.Time `json:"marked"` // by when the tickets in them had their marks
	From   []column  `json:"from"`
	To     []column  `json:"to"` // in the same order
}

// Fits reports whether a ticket's list and status are called what the layout has.
func (l Layout) Fits(t clickup.Task) bool {
	return l.Has(t.Status) && (t.List.Name == "" || t.List.Name == l.Name)
}

func index(columns []column, s clickup.Status) int {
	return slices.IndexFunc(columns, func(c column) bool { return c.is(s) })
}

// Next returns the layout of a list as it was found at a date, and whether that is news.
func (l Layout) Next(list clickup.List, at time.Time) (_ Layout, changed bool) {
	next := Layout{Name: list.Name, Since: times.Earlier(l.Since, at), Renames: l.Renames}
	for _, s := range list.Statuses {
		next.Columns = append(next.Columns, columnOf(s))
	}
	if r := l.renamed(next.Columns); len(r.From) > 0 {
		r.At, r.Marked = at, at
		next.Renames = append(slices.Clone(l.Renames[max(0, len(l.Renames)+1-maxRenames):]), r)
	}
	return next, next.Name != l.Name || !slices.Equal(next.Columns, l.Columns)
}

// MarkedBy notes by when the tickets were marked for the renames found at a date.
func (l Layout) MarkedBy(at, marked time.Time) Layout {
	l.Renames = slices.Clone(l.Renames)
	if n := len(l.Renames) - 1; n >= 0 && l.Renames[n].At.Equal(at) {
		l.Renames[n].Marked = times.Later(at, marked)
	}
	return l
}

// renamed pairs the layout's columns with those of a later read. Nobody knows whether a status
// keeps its id, so those that share neither id nor name go by their type and their place.
func (l Layout) renamed(now []column) (r rename) {
	was := l.Columns
	pairedWas, pairedNow := map[int]bool{}, map[int]bool{}
	for _, same := range []func(i, j int) bool{
		func(i, j int) bool { return i == j && l.undoes(was[i], now[j]) },
		func(i, j int) bool { return was[i].ID != "" && was[i].ID == now[j].ID },
		func(i, j int) bool { return was[i].Name == now[j].Name },
		func(i, j int) bool { return was[i].Type == now[j].Type && i == j },
		func(i, j int) bool { return was[i].Type == now[j].Type },
	} {
		for i, from := range was {
			for j, to := range now {
				if pairedWas[i] || pairedNow[j] || !same(i, j) {
					continue
				}
				pairedWas[i], pairedNow[j] = true, true
				if from.Name != to.Name || from.Type != to.Type {
					r.From, r.To = append(r.From, from), append(r.To, to)
				}
			}
		}
	}
	return r
}

// undoes reports whether a column would get back a name that it gave up along with its id. Such
// ids follow the names, so they do not show it if another column takes the name that is free then.
func (l Layout) undoes(was, now column) bool {
	free := index(l.Columns, clickup.Status(now)) < 0
	return free && slices.ContainsFunc(l.Renames, func(r rename) bool {
		i := slices.Index(r.To, was)
		return i >= 0 && r.From[i].is(clickup.Status(now)) && (was.ID == "" || was.ID != r.From[i].ID)
	})
}

// after returns what has become of a status that was seen at a date.
func (l Layout) after(seen time.Time, s clickup.Status) clickup.Status {
	for _, r := range l.Renames {
		if i := index(r.From, s); i >= 0 && seen.Before(r.At) {
			s = clickup.Status(r.To[i])
		}
	}
	return s
}

// names returns a status, and each name by which it has had its tickets marked since a date.
func (l Layout) names(date time.Time, s clickup.Status) []clickup.Status {
	all := []clickup.Status{s}
	for _, r := range slices.Backward(l.Renames) {
		if i := index(r.To, s); i >= 0 && !r.Marked.Before(date) {
			s = clickup.Status(r.From[i])
			all = append(all, s)
		}
	}
	return all
}

// RenamedSince reports whether a rename has been dealt with at or after a date.
func (l Layout) RenamedSince(date time.Time) bool {
	return slices.ContainsFunc(l.Renames, func(r rename) bool { return !r.Marked.Before(date) })
}

// gaveUp reports whether a column has ever given up a status's name.
func (l Layout) gaveUp(s clickup.Status) bool {
	return slices.ContainsFunc(l.Renames, func(r rename) bool { return index(r.From, s) >= 0 })
}

// Has reports whether a column has a status's name: the one with its id, or else any.
func (l Layout) Has(s clickup.Status) bool {
	i := slices.IndexFunc(l.Columns, func(c column) bool { return c.ID != "" && c.ID == s.ID })
	if i < 0 {
		i = index(l.Columns, s)
	}
	return i >= 0 && l.Columns[i].is(s)
}

// NamedSince reports whether a column has been given a status's name at or after a date.
func (l Layout) NamedSince(date time.Time, s clickup.Status) bool { return len(l.names(date, s)) > 1 }

// Current returns a status by its present name, since a lagging read may have an old one.
func (l Layout) Current(s clickup.Status) clickup.Status {
	if l.Has(s) {
		return s
	}
	return l.after(time.Time{}, s)
}
