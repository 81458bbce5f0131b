package host

import "slices"

// LiveFirst returns what a word may mean, without all that is in shadow unless nothing else is
// left. A playbook in shadow thus never makes a word unclear that was clear without it.
func LiveFirst[T any](meant []T, inShadow func(T) bool) []T {
	if live := slices.DeleteFunc(slices.Clone(meant), inShadow); len(live) > 0 {
		return live
	}
	return meant
}

func (r *Run) inShadow() bool { return r.Shadow }
