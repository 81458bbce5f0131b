// Package sorting sorts structs by a comparison, and keeps the order of equal elements.
//
// [slices.SortFunc] is quicker, but each type of struct brings its own copy of the algorithm:
// about 15 KB of the binary, and so of an idle docket's resident memory. There are forty such
// types, and their lists are short. Pointers, strings and numbers share a copy, and use [slices].
package sorting

import (
	"iter"
	"slices"
	"sort"
)

// Sort sorts s in place.
func Sort[S ~[]E, E any](s S, compare func(a, b E) int) {
	sort.SliceStable(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

// Sorted returns the elements of seq in order.
func Sorted[E any](seq iter.Seq[E], compare func(a, b E) int) []E {
	s := slices.Collect(seq)
	Sort(s, compare)
	return s
}
