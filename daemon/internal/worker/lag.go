package worker

import (
	"context"
	"sync"
	"time"

	"docket/clickup"
	"docket/internal/retry"
)

// lagMemory is how long a comment that was listed late is remembered.
const lagMemory = time.Hour

// lag is how late ClickUp has been seen to list comments. It is safe for concurrent use.
type lag struct {
	mu    sync.Mutex
	worst time.Duration
	until time.Time // when that is forgotten
}

// note is told that a read has missed a comment of some age.
func (l *lag) note(age time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); 2*age >= l.worst || now.After(l.until) {
		l.worst, l.until = max(age, l.remembered()), now.Add(lagMemory)
	}
}

// likely returns the age at which a comment is most likely listed. A read that has missed
// one only shows the least that this can be.
func (l *lag) likely() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return 2 * l.remembered()
}

func (l *lag) remembered() time.Duration {
	if time.Now().After(l.until) {
		return 0
	}
	return l.worst
}

// awaitListing waits until a comment that our last write has hidden is likely to be listed.
// While the quota is short, a read that comes too early has no second for a long time.
// The wait ends when somebody turns out to be waiting for the ticket.
func (w *Worker) awaitListing(ctx context.Context) {
	env := w.env
	if !env.Client.Busy() {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer clickup.OnHurry(ctx, clickup.Answer, cancel)()
	lag := min(env.lag.likely(), pollsToShow*env.Config.ClickUp.Poll)
	if wait := lag - env.Client.Now().Sub(env.Home.Bus.Written(w.id)); lag > 0 && wait > 0 {
		_ = retry.Sleep(ctx, min(wait, lag)) // The read looks at its own context.
	}
}
