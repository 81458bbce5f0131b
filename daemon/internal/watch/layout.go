package watch

import (
	"slices"
	"time"

	"docket/clickup"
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
	At   time.Time `json:"at"`
	From []column  `json:"from"`
	To   []column  `json:"to"` // in the same order
}

// Fits reports whether a ticket's list and status are called what the layout has.
func (b Layout) Fits(t clickup.Task) bool {
	i := slices.IndexFunc(b.Columns, func(c column) bool { return c.ID != "" && c.ID == t.Status.ID })
	if i < 0 {
		i = index(b.Columns, t.Status)
	}
	return i >= 0 && b.Columns[i].is(t.Status) && (t.List.Name == "" || t.List.Name == b.Name)
}

func index(columns []column, s clickup.Status) int {
	return slices.IndexFunc(columns, func(c column) bool { return c.is(s) })
}

// Next returns the layout of a list as it was found at a date, and whether that is news.
func (b Layout) Next(list clickup.List, at time.Time) (_ Layout, changed bool) {
	next := Layout{Name: list.Name, Since: Earlier(b.Since, at), Renames: b.Renames}
	for _, s := range list.Statuses {
		next.Columns = append(next.Columns, columnOf(s))
	}
	if r := renamed(b.Columns, next.Columns); len(r.From) > 0 {
		r.At = at
		next.Renames = append(slices.Clone(b.Renames[max(0, len(b.Renames)+1-maxRenames):]), r)
	}
	return next, next.Name != b.Name || !slices.Equal(next.Columns, b.Columns)
}

// renamed pairs the columns of two reads. Nobody knows whether a status keeps its id, so
// those that share neither id nor name go by their type and their place.
func renamed(was, now []column) (r rename) {
	pairedWas, pairedNow := map[int]bool{}, map[int]bool{}
	for _, same := range []func(i, j int) bool{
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

// after returns what has become of a status that was seen at a date.
func (b Layout) after(seen time.Time, s clickup.Status) clickup.Status {
	for _, r := range b.Renames {
		if i := index(r.From, s); i >= 0 && seen.Before(r.At) {
			s = clickup.Status(r.To[i])
		}
	}
	return s
}

// before returns what a status was called at a date.
func (b Layout) before(date time.Time, s clickup.Status) clickup.Status {
	for _, r := range slices.Backward(b.Renames) {
		if i := index(r.To, s); i >= 0 && !r.At.Before(date) {
			s = clickup.Status(r.From[i])
		}
	}
	return s
}

// Current returns a status by its present name, since a lagging read may have an old one.
func (b Layout) Current(s clickup.Status) clickup.Status {
	if index(b.Columns, s) >= 0 {
		return s
	}
	return b.after(time.Time{}, s)
}
