package card

import (
	"strconv"

	"docket/internal/lazy"
	"docket/playbooks/run"
)

var headline = lazy.Regexp(`^\S+\s+(\S+)\s+(\S+)\s+·\s+run\s+(\d+)\s+·\s+(?:dry run\s+·\s+)?([a-z]+)`)

// ParseHeadline reads playbook, number and state from the first line of a card.
// Anyone can write such a line, so it is for telling people only, when the key to
// the record below it is lost.
func ParseHeadline(line string) (run.Run, bool) {
	m := headline.FindStringSubmatch(line)
	if m == nil || stateMarks[run.State(m[4])] == "" {
		return run.Run{}, false
	}
	number, err := strconv.Atoi(m[3])
	return run.Run{Playbook: run.Ref{Name: m[1], Version: m[2]}, Number: number, State: run.State(m[4])}, err == nil
}
