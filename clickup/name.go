package clickup

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	plain "docket/internal/text"
)

// Fold returns the key under which the names of statuses, tags and fields
// compare. It ignores case, Unicode normalisation, outer blanks, and the dot of
// an i, which ClickUp drops or adds when it changes case in a Turkish locale.
func Fold(name string) string { return plain.Fold(name) }

// TagSpellings returns the forms in which ClickUp may hold some tags. A query finds a tag
// only by its very bytes, and keyboards differ in how they write an accent.
func TagSpellings(tags ...string) (spellings []string) {
	for _, tag := range tags {
		tag = strings.TrimSpace(tag)
		for _, lower := range []string{strings.ToLower(tag), cases.Lower(language.Und).String(tag)} {
			spellings = append(spellings, lower, norm.NFC.String(lower), norm.NFD.String(lower))
		}
	}
	return set(spellings)
}

// Named is what people call by a name, which they can change and which need not be unique.
type Named interface{ names() (id, name string) }

func (l List) names() (id, name string)   { return l.ID, l.Name }
func (s Status) names() (id, name string) { return s.ID, s.Name }
func (f Field) names() (id, name string)  { return f.ID, f.Name }
func (o Option) names() (id, name string) { return o.ID, o.Name }

// Label returns a name that fits only that item, as in "Backlog (901)".
func Label[T Named](item T) string {
	id, name := item.names()
	return name + " (" + id + ")"
}

// Fitting returns the items that an id, a name or a [Label] stands for. Of names, the
// exact spelling wins over one that folds alike, and that over one that only looks alike.
func Fitting[T Named](items []T, idOrName string) []T {
	fitting := func(fits func(id, name string) bool) []T {
		return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !fits(item.names()) })
	}
	byID := fitting(func(id, name string) bool {
		return id != "" && (idOrName == id || idOrName == name+" ("+id+")")
	})
	if len(byID) > 0 || idOrName == "" {
		return byID
	}
	for _, key := range []func(string) string{strings.Clone, Fold, plain.Looks} {
		want := key(idOrName)
		if found := fitting(func(_, name string) bool { return key(name) == want }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// Ambiguous returns an error that asks for an id, if a name fits more than one item.
// The kind is a plural, such as "lists".
func Ambiguous[T Named](kind, name string, fitting []T) error {
	if len(fitting) < 2 {
		return nil
	}
	count := "two"
	if len(fitting) > 2 {
		count = strconv.Itoa(len(fitting))
	}
	return fmt.Errorf("the name %q fits %s %s, %s: give the id of the one that you mean",
		name, count, kind, strings.Join(each(fitting, Label), " and "))
}

// named returns the first item that a name fits.
func named[T Named](items []T, name string) (first T, ok bool) {
	if found := Fitting(items, name); len(found) > 0 {
		return found[0], true
	}
	return first, false
}
