package quota

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"docket/internal/retry"
	"docket/internal/times"
)

const (
	period       = time.Minute // of the limit
	assumedLimit = 100         // until a reply says; the lowest of any plan
	rounding     = time.Second // the reset comes in whole seconds, perhaps rounded down
	probeEvery   = time.Second // while an earlier probe is unanswered
	longestPause = 5 * time.Minute
)

// Report is what one reply said about the limit.
type Report struct {
	Limit      int // 0 if the reply did not say
	Remaining  int
	Reset      time.Duration // from now
	Refused    bool          // it was a 429
	RetryAfter time.Duration
}

// ReadReport reads a reply's headers. The time is now on the server's clock.
func ReadReport(status int, h http.Header, now time.Time) Report {
	r := Report{Refused: status == http.StatusTooManyRequests}
	r.RetryAfter, _ = retry.After(h, now)
	limit, limitErr := strconv.ParseInt(h.Get("X-RateLimit-Limit"), 10, 32)
	remaining, remainingErr := strconv.ParseInt(h.Get("X-RateLimit-Remaining"), 10, 32)
	if limitErr != nil || remainingErr != nil || limit <= 0 {
		return r
	}
	r.Limit, r.Remaining, r.Reset = int(limit), int(remaining), period
	if reset, err := strconv.ParseInt(h.Get("X-RateLimit-Reset"), 10, 64); err == nil {
		r.Reset = min(max(time.Unix(reset, 0).Sub(now), 0), period)
	}
	return r
}

// window is what is known of the server's count.
//
// Requests are paid for from left. Once the reset has passed, left is out of
// date, and a request that it cannot pay for may go anyway as a probe.
type window struct {
	limit int
	left  int
	reset time.Time
	heard int // the number of the latest request whose reply set the above

	started, finished int
	recent            []time.Time // when the requests of the last period started
	half              bool        // those may be only half of the limit
	even              time.Time   // when the next request would be due, had all gone at an even rate

	probed    bool      // the one request that the reset vouches for is spent
	nextProbe time.Time // zero when the last probe has come back
	paused    time.Time // by a 429
	refusals  int       // pauses since a request was last accepted
}

// request is what the window must remember of a request until its reply.
type request struct {
	number  int
	overlap int // earlier requests that were still open
	probe   bool
}

func (w *window) inFlight() int { return w.started - w.finished }

func (w *window) size() int { return cmp.Or(w.limit, assumedLimit) }

func (w *window) share(percent int) int { return w.size() * percent / 100 }

// margin is what a request must leave to others.
type margin struct {
	reserve int // per cent of the limit
	burst   int // likewise, how many may go at once; zero if the request is not paced
}

// headStart is how far a paced request may be ahead of an even rate, in per cent.
const headStart = 20

// evenRate is the rate that a backlog keeps to after its burst, in per cent of the limit.
const evenRate = 98

// smooth returns from when a request is no part of too large a burst. This is what paces
// a window that slides, whose reset is always near.
func (w *window) smooth(m margin) time.Time {
	if m.burst == 0 {
		return time.Time{}
	}
	return w.even.Add(-m.lead())
}

// forfeit is called while a request waits. Time spent waiting for quota earns no burst, or a
// backlog would repeat its first one in every window.
func (w *window) forfeit(m margin, now time.Time) {
	if m.burst > 0 && w.limit > 0 && w.inFlight() < maxInFlight && w.smooth(m).Before(now) {
		w.even = now.Add(m.lead())
	}
}

// lead returns how long the burst would take at an even rate.
func (m margin) lead() time.Duration { return period * time.Duration(m.burst) / evenRate }

// due returns from when a request leaves the share that belongs to the time until the reset.
func (w *window) due(m margin) time.Time {
	if m.burst == 0 {
		return time.Time{}
	}
	paced := max((w.size()-w.share(m.reserve))*(100-headStart)/100, 1)
	return w.reset.Add(-period * time.Duration(w.left-w.share(m.reserve)) / time.Duration(paced))
}

// admits reports whether a request may go.
func (w *window) admits(m margin, now time.Time) bool {
	reserve := m.reserve
	switch {
	case now.Before(w.paused), w.halfSpent(now), now.Before(w.smooth(m)):
		return false
	case w.left > w.share(reserve):
		return !now.Before(w.due(m))
	case now.Before(w.reset):
		return false
	case !w.probed:
		return true
	}
	// The probe is slow, or its reply had no headers. Go by our own count.
	w.forget(now)
	return !now.Before(w.nextProbe) && len(w.recent) < w.size()-w.share(reserve)
}

func (w *window) halfSpent(now time.Time) bool {
	w.forget(now)
	return w.half && len(w.recent) >= max(w.share(50), 1)
}

// nextChange returns the next time at which admits may change its mind
// without any request having finished.
func (w *window) nextChange(m margin, now time.Time) (time.Time, bool) {
	if w.halfSpent(now) {
		return w.recent[0].Add(period + rounding), true
	}
	due := w.due(m)
	if due.After(w.reset) {
		due = w.reset
	}
	for _, at := range []time.Time{w.paused, w.smooth(m), due, w.reset, w.nextProbe} {
		if at.After(now) {
			return at, true
		}
	}
	if w.forget(now); len(w.recent) > 0 {
		return w.recent[0].Add(period + rounding), true
	}
	return time.Time{}, false
}

func (w *window) forget(now time.Time) {
	for len(w.recent) > 0 && now.Sub(w.recent[0]) >= period+rounding {
		w.recent = w.recent[1:]
	}
}

func (w *window) start(reserve int, now time.Time) request {
	r := request{number: w.started + 1, overlap: w.inFlight(), probe: w.left <= w.share(reserve)}
	w.started++
	w.forget(now)
	w.recent = append(w.recent, now)
	w.even = times.Later(w.even, now)
	w.even = w.even.Add(period * 100 / time.Duration(evenRate*w.size()))
	if r.probe {
		w.probed, w.nextProbe = true, now.Add(probeEvery)
	} else {
		w.left--
	}
	return r
}

func (w *window) finish(r request, report Report, now time.Time) {
	w.finished++
	if r.probe {
		w.nextProbe = time.Time{}
	}
	switch {
	case report.Refused:
		w.pause(report, now)
	case report.Limit > 0 && r.number > w.heard:
		// The reply has not counted the requests that started later, and may not
		// have counted those that were still open.
		likely := report.Remaining - (w.started - r.number)
		w.left = min(likely, max(w.left, likely-r.overlap))
		w.limit, w.heard = report.Limit, r.number
		w.reset, w.probed, w.refusals = now.Add(report.Reset+rounding), false, 0
	case report.Limit == 0 && r.number > w.heard && !now.Before(w.paused):
		w.refusals = 0
	}
}

// pause stops all requests for as long as a 429 asks, and for longer each time
// if it does not say.
func (w *window) pause(report Report, now time.Time) {
	if !now.Before(w.paused) {
		w.refusals++
	}
	wait := min(report.RetryAfter, longestPause)
	if report.Limit > 0 && report.Remaining <= 0 {
		wait = max(wait, report.Reset+rounding)
	}
	if wait <= rounding {
		wait = retry.Policy{First: time.Second, Longest: period}.Delay(w.refusals)
	}
	w.paused = times.Later(w.paused, now.Add(wait))
	w.limit = cmp.Or(report.Limit, w.limit)
	w.left, w.heard, w.reset, w.probed = 0, w.started, w.paused, false
}
