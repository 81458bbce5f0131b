package cases

import "slices"

// executes reports whether a case has any step or check executed.
func (c Case) executes() bool {
	isReal := func(v verdict) bool { return v.Is == "real" }
	for _, a := range c.Mock {
		if slices.ContainsFunc(a.list, func(m mock) bool { return m.Real || slices.ContainsFunc(m.Checks, isReal) }) {
			return true
		}
	}
	return false
}

// asksModel reports whether a case has a model or an agent really asked.
func (s *Suite) asksModel(c Case) bool {
	judges := func(pattern string) bool { return s.steps[pattern].Judges }
	for name, a := range c.Mock {
		if (mocks{name: a}).real() && slices.ContainsFunc(s.patterns(name), judges) {
			return true
		}
	}
	return false
}
