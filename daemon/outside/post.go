package outside

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"docket/clickup"
	"docket/internal/retry"
	"docket/statebus"
)

// errUnconfirmed means that a comment may have been posted, or may still be.
var errUnconfirmed = errors.New("ClickUp has not confirmed the comment, and it is not on the ticket so far. " +
	"It may still arrive, so it was not sent again: look at the ticket before you repeat it")

// pace spaces the reads of a ticket: half a second apart at first, 10 s after a minute, and
// at most 20 s. A read of several pages is followed by as many pauses.
type pace struct{ began time.Time }

func (p pace) pause(page statebus.Page) time.Duration {
	const perRequest = 25
	each := min(max(time.Since(p.began)/6, 500*time.Millisecond), 20*time.Second)
	return each * time.Duration(len(page.Entries)/(perRequest+1)+1)
}

// watch reads the comments back to since until see is content, or a last time at the deadline.
// It returns the failure of that last read. Earlier ones that may pass only cost a turn.
func (t *ticket) watch(
	ctx context.Context, deadline time.Time, since func() time.Time, see func(statebus.Page) (bool, error),
) (content bool, err error) {
	const lastRead = 10 * time.Second
	reading, cancel := context.WithDeadline(ctx, deadline.Add(lastRead))
	defer cancel()
	for {
		last := !time.Now().Before(deadline)
		page, err := t.bus.Read(reading, t.id, since())
		if err == nil {
			content, err = see(page)
		}
		if content || last || reading.Err() != nil || err != nil && !clickup.Transient(err) {
			return content, err
		}
		if err := retry.Sleep(ctx, min(t.pace.pause(page), time.Until(deadline))); err != nil {
			return false, err
		}
	}
}

// post posts a comment at most once. ClickUp has no idempotency key, so after a failure it
// looks for the comment, and sends it again only if a read lacks it that must have shown it.
// Earlier are comments that may have the same words.
func (t *ticket) post(ctx context.Context, body clickup.Body, author string, earlier []statebus.Entry) (clickup.Comment, error) {
	var again func(error) bool
	for {
		began := t.api.Now()
		sending, cancel := context.WithTimeout(ctx, t.tries.Within+patience)
		posted, err := t.api.Post(sending, t.id, body)
		cancel()
		if !clickup.Transient(err) {
			return posted, err
		}
		if !unsent(err) {
			found, lookErr := t.lookFor(ctx, began, underWay(err), func(e statebus.Entry) bool {
				isOld := slices.ContainsFunc(earlier, func(o statebus.Entry) bool { return o.ID == e.ID })
				return e.Author.ID == author && !e.Date.Before(began.Add(-time.Second)) && !isOld && e.Says(body)
			})
			if found.ID != "" {
				return found, nil
			} else if lookErr != nil {
				return found, fmt.Errorf("%w (%s)", errUnconfirmed, err.Error())
			}
		}
		if again == nil { // The first look may take up all the time, and there is to be a second try.
			again = t.tries.Again(ctx, clickup.Transient)
		}
		if !again(err) {
			return posted, fmt.Errorf("nothing was posted: %w", err)
		}
	}
}

// lookFor returns the comment that a request of some time ago has posted. No comment and no
// error mean that a read lacked it which began so late that it would have shown it, even if
// the request was under way for so much longer.
func (t *ticket) lookFor(
	ctx context.Context, sent time.Time, longer time.Duration, is func(statebus.Entry) bool,
) (found clickup.Comment, err error) {
	settle := longer + t.opt.Config.ClickUp.Settle
	due := t.api.Now().Add(settle + time.Second) // that clock is up to a second behind
	since := func() time.Time { return sent.Add(-time.Second) }
	sure, err := t.watch(ctx, time.Now().Add(settle+t.tries.Within), since, func(page statebus.Page) (bool, error) {
		if i := slices.IndexFunc(page.Entries, is); i >= 0 {
			found = page.Entries[i].Comment
		}
		return found.ID != "" || page.Began.After(due), nil
	})
	if !sure && err == nil {
		err = errUnconfirmed
	}
	return found, err
}

// unsent reports whether a request has failed before any of it left this machine.
func unsent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// straggle is how long a request may go on after a broken connection or a gateway's time-out.
const straggle = 30 * time.Second

// underWay returns for how long a failed request may yet do more than it has done.
func underWay(err error) time.Duration {
	reply, ok := errors.AsType[*clickup.Error](err)
	if ok && reply.Status != http.StatusGatewayTimeout && reply.Status != http.StatusRequestTimeout {
		return 0
	}
	return straggle
}
