package check

import "strings"

// panics flags each panic that a daemon has logged. A worker outlives one and tries
// again, so a bug that passes with the next try shows nowhere else.
func (a *audit) panics() {
	for _, line := range a.logged {
		if strings.HasPrefix(line.Detail, "error panic") {
			a.flag(NoPanic, line.Moment, "%s has logged %s", line.Conn, strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(line.Detail))
			return // It may come again at every try.
		}
	}
}
