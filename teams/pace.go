package teams

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"docket/internal/retry"

	"golang.org/x/time/rate"
)

const (
	gap       = time.Second // between two requests to one conversation
	perSecond = 15          // in all; Graph allows a tenant 20
	maxWait   = 5 * time.Minute
)

// pacer keeps requests within Graph's limits.
type pacer struct {
	tenant *rate.Limiter

	mu sync.Mutex
	// A queue holds the time of its next turn, except while a request has taken that.
	queues map[Conversation]chan time.Time
}

func newPacer() *pacer {
	return &pacer{tenant: rate.NewLimiter(perSecond, 4), queues: map[Conversation]chan time.Time{}}
}

func (p *pacer) queue(in Conversation) chan time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := p.queues[in]
	if q == nil {
		q = make(chan time.Time, 1)
		q <- time.Time{}
		p.queues[in] = q
	}
	return q
}

// wait returns when a request may be sent. Its sender calls done when the reply
// is in, with how long Graph wants to be left alone. The gap counts from then,
// so that two requests cannot arrive closer together than they left.
func (p *pacer) wait(ctx context.Context, in Conversation) (done func(pause time.Duration), err error) {
	q := p.queue(in)
	var turn time.Time
	select {
	case turn = <-q:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := retry.Sleep(ctx, max(time.Until(turn), p.tenant.Reserve().Delay())); err != nil {
		q <- turn
		return nil, err
	}
	return func(pause time.Duration) {
		if in != (Conversation{}) {
			pause = max(pause, gap)
		}
		q <- time.Now().Add(pause)
	}, nil
}

// retryAfter returns how long to wait after the nth 429 in a row. Other dockets
// share the limit, and a random part keeps them from meeting again.
func retryAfter(h http.Header, n int) time.Duration {
	wait, said := retry.After(h, time.Now())
	if !said {
		wait = retry.Policy{First: gap, Longest: 64 * gap}.Delay((n + 1) / 2)
	}
	return min(max(wait, gap), maxWait) + rand.N(gap)
}
