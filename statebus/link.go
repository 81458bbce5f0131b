package statebus

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/statebus/internal/seal"
)

const (
	// label is what people see of a sentinel that is in a link. It also shows that a
	// comment has had one, should ClickUp drop the link.
	label = "§ docket"

	// probeText starts the comment with which links are tried. That is no record, so
	// nothing is taken for damaged if it comes back changed and stays.
	probeText = "docket is testing whether a long link comes back whole, and deletes this comment afterwards."
)

// findSentinel returns the last sentinel of a comment, be it text or the target of a link.
// If only its label is left, the sentinel is empty, and does not verify.
func findSentinel(body clickup.Body) (s seal.Sentinel, found bool) {
	if isProbe(body) {
		return s, false
	}
	if last := lastLine(body); strings.TrimSpace(last.String()) == label {
		if _, found = seal.Find(unlinked(clickup.Body{last})); !found {
			return s, true
		}
	}
	return seal.Find(unlinked(body))
}

// unlinked is [typed], with each link that holds a sentinel replaced by that.
func unlinked(body clickup.Body) string {
	body = slices.Clone(body)
	for i, line := range body {
		body[i].Spans = slices.Clone(line.Spans)
		for j, span := range line.Spans {
			if _, fragment, _ := strings.Cut(span.Link, "#"); seal.Starts(fragment) {
				body[i].Spans[j].Text = fragment
			}
		}
	}
	return typed(body)
}

func lastLine(body clickup.Body) clickup.Line {
	for _, line := range slices.Backward(body) {
		if strings.TrimSpace(line.String()) != "" {
			return line
		}
	}
	return clickup.Line{}
}

func linkLine(url, sentinel string) clickup.Line {
	return clickup.Line{Spans: []clickup.Span{{Text: label, Link: url + "#" + sentinel}}}
}

// links is whether a term writes sentinels as links. The zero value does not.
type links struct {
	mu      sync.Mutex
	url     func(ticket string) string // nil while sentinels are text
	home    string
	lost    func()
	written map[string]time.Time // the comments that have lately been given a link
	pruned  time.Time
}

// UseLinks has the sentinels of this term written as links to their tickets, whose
// addresses url returns. [Bus.ProbeLink] must have found that they survive. If one comes
// back changed all the same, lost is called once, and all later ones are text.
//
// On the home ticket they stay text: without its records, no docket could start.
func (b *Bus) UseLinks(home string, url func(ticket string) string, lost func()) {
	b.links.mu.Lock()
	defer b.links.mu.Unlock()
	b.links.home, b.links.url, b.links.lost, b.links.written = home, url, lost, map[string]time.Time{}
}

// dress returns an encoded comment with its sentinel as a link, if links are in use.
func (k *links) dress(ticket string, body clickup.Body) (_ clickup.Body, linked bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.url == nil || ticket == k.home {
		return body, false
	}
	last := len(body) - 1
	return append(body[:last:last], linkLine(k.url(ticket), body[last].String())), true
}

// note remembers a comment that has been given a link, until reads have long shown it.
func (k *links) note(comment string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.pruned) > echoMemory {
		maps.DeleteFunc(k.written, func(_ string, at time.Time) bool { return at.Before(k.pruned) })
		k.pruned = time.Now()
	}
	k.written[comment] = time.Now()
}

// spoilt reports whether a comment that was given a link still has the label, and no
// longer the record.
func (k *links) spoilt(e Entry) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return e.Record == nil && !k.written[e.ID].IsZero() && strings.TrimSpace(lastLine(e.Body).String()) == label
}

// stop has all later sentinels written as text.
func (k *links) stop() {
	k.mu.Lock()
	inUse, lost := k.url != nil, k.lost
	k.url = nil
	k.mu.Unlock()
	if inUse {
		lost()
	}
}

// send makes a write with the sentinel as a link, if links are in use and ClickUp takes
// that, and otherwise as text. Write returns the id of its comment.
func (b *Bus) send(ticket string, body clickup.Body, write func(clickup.Body) (string, error)) error {
	dressed, linked := b.links.dress(ticket, body)
	comment, err := write(dressed)
	switch {
	case linked && refusedAsSent(err):
		if _, err = write(body); err == nil {
			b.links.stop()
		}
	case linked && err == nil:
		b.links.note(comment)
	}
	return err
}

func isProbe(body clickup.Body) bool { return len(body) > 0 && body[0].String() == probeText }

// ProbeLink reports whether a sentinel as long as a comment may be comes back whole from
// the target of a link. It posts one comment on the ticket, and deletes it again, with
// any that a crash has left there.
func (b *Bus) ProbeLink(ctx context.Context, ticket clickup.Task) (survives bool, _ error) {
	client, passing := b.opt.Client, LogPassing(b.opt.Log)
	payload := make([]byte, b.opt.CommentLimit*3/4)
	rand.Read(payload)
	line := linkLine(ticket.URL, b.keys.Wrap(ticket.ID, base64.StdEncoding.EncodeToString(payload)))
	// A gateway that turns away long links looks like an outage, so the tries are bounded.
	posted, err := retry.Get(ctx, retry.Tries(5), passing, func() (clickup.Comment, error) {
		return client.Post(ctx, ticket.ID, append(clickup.Text(probeText), line))
	})
	if refusedAsSent(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}

	litter := map[string]bool{posted.ID: true}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), foldWithin)
		defer cancel()
		for comment := range litter {
			if err := client.DeleteComment(ctx, comment); err != nil {
				b.opt.Log.Debug("could not delete a test of links", zap.String("comment", comment), zap.Error(err))
			}
		}
	}()
	const reads = 10
	for range reads + 2 {
		page, err := retry.Get(ctx, retry.Background, passing, func() (Page, error) {
			return b.Read(ctx, ticket.ID, posted.Date)
		})
		if err != nil && !errors.Is(err, clickup.ErrNotFound) { // A stale read may not know a new ticket.
			return false, err
		}
		for _, e := range page.Entries {
			if isProbe(e.Body) && slices.Contains(b.term.Accounts, e.Author.ID) {
				litter[e.ID] = true
			}
		}
		if i := slices.IndexFunc(page.Entries, func(e Entry) bool { return e.ID == posted.ID }); i >= 0 {
			return slices.Equal(lastLine(page.Entries[i].Body).Spans, line.Spans), nil
		}
		if err := retry.Sleep(ctx, b.opt.Settle/reads); err != nil {
			return false, err
		}
	}
	return false, fmt.Errorf("ClickUp took a comment on %s and does not list it: try again later", ticket.ID)
}
