package check

import (
	"cmp"
	"slices"
	"strings"
)

// runningAt reports whether a call was under way at a moment.
func (c *Call) runningAt(m moment) bool {
	return c.Began.Seq < m.Seq && (!c.Ended.Happened() || m.Seq < c.Ended.Seq)
}

// locks checks that when a step begins under a lock, no other run has a step
// running under it, or has begun to act under it and not ended.
func (a *audit) locks() {
	for _, c := range a.runs {
		for _, call := range c.calls {
			r := c.at(call.Began)
			if r == nil || r.Run.Lock == "" || r.Epoch >= a.amnesia(c) {
				continue
			}
			for _, o := range a.runs {
				if o != c && a.actsUnder(o, r.Run.Lock, call.Began, r.Epoch) {
					a.flag(OneLock, call.Began, "%s began under the lock %s, which %s has", call, r.Run.Lock, o.last().Run)
				}
			}
		}
	}
}

func (a *audit) actsUnder(c *course, lock string, m moment, epoch int) bool {
	r := c.at(m)
	if r == nil || r.Run.Lock != lock || epoch >= a.amnesia(c) {
		return false
	}
	if slices.ContainsFunc(c.calls, func(call *Call) bool { return call.runningAt(m) && !a.superseded(call, m) }) {
		return true
	}
	gone := slices.ContainsFunc(c.ticket.states, func(s change) bool { return s.Task.Deleted && s.Seq < m.Seq })
	return !r.Run.Ended() && r.Run.Locked && !gone && !a.lost(c) && !a.cancelledFromHome(c, m)
}

// cancelledFromHome reports whether a member had typed !cancel for a run's ticket on the
// home ticket by a moment, and the run has not been recorded as going on since.
func (a *audit) cancelledFromHome(c *course, at moment) bool {
	return slices.ContainsFunc(a.messages, func(m *message) bool {
		answer := a.Answer(m.id)
		return m.posted.Task.ID == a.home && m.posted.Seq < at.Seq && a.allowed(m.author(), nil) &&
			m.said(func(word, arg string) bool { return word == "cancel" && arg == c.ticket.id }) &&
			(answer == nil || strings.Contains(answer.Text, "has cancelled") && c.at(at).Change.Seq < answer.Change.Seq)
	})
}

// daemons checks that no daemon acts once another has begun to. To act is to
// start a step, or to send any write but one for the lease.
func (a *audit) daemons() {
	type act struct {
		at     moment
		daemon string
		epoch  int
	}
	var acts []act
	for _, r := range a.Records {
		if (r.Home == nil || r.Home.Lease == nil) && r.orphan() == "" && r.Change.Conn != Predecessor {
			acts = append(acts, act{a.request(r.Change).Sent, r.Change.Conn, r.Epoch})
		}
	}
	for _, call := range a.Calls {
		x := act{at: call.Began, daemon: call.Daemon}
		if a.isLook(call.Effect) { // It can be a daemon's first act, since no record comes before it.
			x.epoch = a.leaseOf(call)
		}
		acts = append(acts, x)
	}
	slices.SortFunc(acts, func(x, y act) int { return cmp.Compare(x.at.Seq, y.at.Seq) })

	var holder act
	for _, x := range acts {
		switch {
		case x.epoch > holder.epoch:
			holder = x
		case x.daemon != holder.daemon || x.epoch != 0 && x.epoch < holder.epoch:
			a.flag(OneDaemon, x.at, "%s acted after %s had begun to under lease %d", x.daemon, holder.daemon, holder.epoch)
			return
		}
		for _, call := range a.Calls {
			if call.Daemon != x.daemon && call.runningAt(x.at) && !a.runsOn(call) {
				a.flag(OneDaemon, x.at, "%s acted while %s was running", x.daemon, call)
				return
			}
		}
	}
}
