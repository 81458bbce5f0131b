package run

// This file says which comments, files and tickets a reading operation takes, so that the
// ticket system and the tickets in memory agree on it.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"docket/internal/sorting"
	"docket/internal/text"
)

// MaxComments is how far back a ticket's comments are read, docket's own included.
const MaxComments = 1000

// ErrLongThread refuses to read further than [MaxComments].
var ErrLongThread = Refusal(fmt.Sprintf("this would read more than the ticket's newest %d comments, which is the limit; "+
	"ask for fewer, as in comments: { last: 50 } or { since: 7d }", MaxComments))

// Thread selects people's comments and replies.
type Thread struct {
	Since time.Time // written then or later
	Last  int       // at most so many, the newest; 0 is all

	Confidential bool `json:",omitempty"` // its run is, and so may read what was said in the thread of one
}

// Select returns the wanted comments, oldest first.
func (t Thread) Select(all []Comment) ([]Comment, error) {
	kept := slices.DeleteFunc(append([]Comment{}, all...), func(c Comment) bool { return c.At.Before(t.Since) })
	sorting.Sort(kept, func(a, b Comment) int { return a.At.Compare(b.At) })
	if t.Last > 0 {
		kept = kept[max(0, len(kept)-t.Last):]
	}
	data, err := json.Marshal(kept)
	if len(data) > MaxOutput {
		return nil, fmt.Errorf("these %d comments are more than the %s that fit in a step's output; ask for fewer with last or since",
			len(kept), text.Size(MaxOutput))
	}
	return kept, err
}

// Download selects the files that people have attached.
type Download struct {
	Names []string // each a name, or a pattern such as *.csv; case does not matter
}

// Matches reports whether a file's name is wanted.
func (d Download) Matches(name string) bool {
	return slices.ContainsFunc(d.Names, func(want string) bool {
		matched, _ := path.Match(text.Fold(want), text.Fold(plainName(name))) // A bad pattern can still be a name.
		return matched || text.Fold(want) == text.Fold(name)
	})
}

// Select returns the wanted files, oldest first, under the names that they have as a step's
// files. It goes by their listed sizes to refuse more than limit bytes, or the default for 0.
func (d Download) Select(all []Upload, limit int64) ([]Upload, error) {
	kept := slices.DeleteFunc(append([]Upload{}, all...), func(u Upload) bool { return !d.Matches(u.Name) })
	if len(kept) > MaxFiles {
		return nil, fmt.Errorf("%d attachments match, and a step may have %d files; give download a narrower pattern", len(kept), MaxFiles)
	}
	sorting.Sort(kept, func(a, b Upload) int { return a.At.Compare(b.At) })
	var total int64
	taken := map[string]bool{}
	for i, u := range slices.Backward(kept) { // Of namesakes, the newest keeps its name.
		name := plainName(u.Name)
		ext := path.Ext(name)
		kept[i].Name = name
		for n := 2; taken[text.Fold(kept[i].Name)]; n++ {
			kept[i].Name = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, ext), n, ext)
		}
		taken[text.Fold(kept[i].Name)] = true
		total += max(u.Size, 0)
	}
	if limit = cmp.Or(limit, MaxFileBytes); total > limit {
		largest := slices.MaxFunc(kept, func(a, b Upload) int { return cmp.Compare(a.Size, b.Size) })
		return nil, fmt.Errorf("the attachment %q brings the step's files to %s, and the limit is %s; "+
			"give download a narrower pattern, or raise maxFileBytes in docket.yaml", largest.Name, text.Size(total), text.Size(limit))
	}
	return kept, nil
}

// plainName makes a file's name, which anybody can choose, one that leads into no folder
// and hides nothing.
func plainName(name string) string {
	const most = 240 // bytes, which leaves room for a number
	name = strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return '_'
		}
		return r
	}, name)
	if strings.Trim(name, ". ") == "" {
		return "file"
	}
	return strings.ToValidUTF8(name[max(0, len(name)-most):], "")
}

// Admits reports whether a ticket passes the filters that no query can have: Parent, Text,
// DueBefore and Field.
func (s Search) Admits(t Ticket) bool {
	if s.Text != "" {
		prose := text.Fold(t.Title + "\n" + t.Description)
		for word := range strings.FieldsSeq(text.Fold(s.Text)) {
			if !strings.Contains(prose, word) {
				return false
			}
		}
	}
	for name, want := range s.Field {
		if have, ok := t.Field(name); !ok || !fieldHolds(have, want) {
			return false
		}
	}
	if s.DueBefore != "" {
		if t.Due == nil {
			return false
		}
		if before, _ := ParseDate(s.DueBefore, t.Due.Location()); !t.Due.Before(before) {
			return false
		}
	}
	return s.Parent == "" || s.Parent == t.Parent
}

// Field returns the value of a custom field, however its name is spelt.
func (t Ticket) Field(name string) (JSON, bool) {
	if value, ok := t.Fields[name]; ok {
		return value, true
	}
	for known, value := range t.Fields {
		if text.Fold(known) == text.Fold(name) {
			return value, true
		}
	}
	return nil, false
}

// fieldHolds reports whether a field has all the values of want, or has none if that is null.
func fieldHolds(have, want JSON) bool {
	has, wants := fieldValues(have), fieldValues(want)
	for _, value := range wants {
		_, err := time.Parse(time.DateOnly, value)
		same := func(other string) bool { return other == value || err == nil && strings.HasPrefix(other, value+"t") }
		if !slices.ContainsFunc(has, same) {
			return false
		}
	}
	return len(wants) > 0 || len(has) == 0
}

// fieldValues returns a field's values as folded text. A checkbox without a tick has none.
func fieldValues(value JSON) (values []string) {
	var list []any
	if json.Unmarshal(value, &list) != nil {
		list = make([]any, 1)
		_ = json.Unmarshal(value, &list[0]) // What is not JSON is no value.
	}
	for _, v := range list {
		if v != nil && v != false && v != "" {
			values = append(values, text.Fold(fmt.Sprint(v)))
		}
	}
	return values
}

// ParseDate reads a day or a time. One that has no offset is in the given zone.
func ParseDate(s string, zone *time.Location) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), zone); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
