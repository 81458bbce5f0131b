package home

import (
	"strconv"
	"time"

	"docket/internal/lazy"
	"docket/statebus"
)

// leaseText matches what [holding.extend] writes for people.
var leaseText = lazy.Regexp(`^docket is running on (.*) as process (\d+)\. Lease (\d+), good until (\S+ \S+) UTC\.`)

// foreignLeases returns the leases that are signed with a key we lack, as their
// text has them. Nothing vouches for that text, so it is good only for refusing a
// reset, after which two dockets would both run every command.
func foreignLeases(entries []statebus.Entry) (all []lease) {
	for _, e := range entries {
		m := leaseText.FindStringSubmatch(e.Body.String())
		if e.Err == nil || m == nil {
			continue
		}
		// A number or a date that does not parse is zero, and such a lease has run out.
		l := lease{Holder: e.ID, Host: m[1]}
		l.PID, _ = strconv.Atoi(m[2])
		l.epoch, _ = strconv.Atoi(m[3])
		l.Until, _ = time.Parse(time.DateTime, m[4])
		all = append(all, l)
	}
	return all
}
