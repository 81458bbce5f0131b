package outside

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"docket/clickup"
	"docket/internal/sorting"
	"docket/statebus"
)

// ErrNoValue means that a key has never been set on the ticket.
var ErrNoValue = errors.New("it has no value")

// Value is the newest state under one key.
type Value struct {
	Key     string
	Text    string
	By      string // the name of the account
	At      time.Time
	Comment string
}

// CheckKey returns what is wrong with a key, if anything is.
func CheckKey(key string) error {
	unfit := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if key == "" || len(key) > statebus.MaxStateKey || strings.ContainsFunc(key, unfit) {
		return fmt.Errorf("a key is one word of up to %d bytes, such as rollout.wave", statebus.MaxStateKey)
	}
	return nil
}

// Set stores a value under a key. It returns once ClickUp lists that, so that [Client.Get] finds
// it. After an error or a crash, the key has either the old value or the new one.
func (c *Client) Set(ctx context.Context, name, key, value string) (_ Value, err error) {
	defer explain(&err, "ticket "+name)
	limit := c.opt.Config.ClickUp.CommentLimit
	if most := statebus.MaxStateValue(limit); len(value) > most {
		return Value{}, fmt.Errorf("the value is too long: a comment of %d characters (clickup.commentLimit) "+
			"holds at most %d bytes. Split it over several keys, or store a link", limit, most)
	}
	if err := cmp.Or(CheckKey(key), c.checkText(key+"\n"+value)); err != nil {
		return Value{}, fmt.Errorf("nothing was stored: %w", err)
	}
	t, err := c.session(0).find(ctx, name)
	if err != nil {
		return Value{}, err
	}
	me, err := get(ctx, t.session, t.api.Me)
	if err != nil {
		return Value{}, err
	}
	if member, err := t.isMember(ctx, me.ID); err != nil || !member {
		return Value{}, cmp.Or(err, errors.New("nothing was stored: only members' state counts, and this token is a guest's"))
	}
	s := statebus.State{Key: norm.NFC.String(key), Value: value, Tickets: []string{t.id}, Written: time.Now()}
	if custom, err := clickup.TaskID(t.task.CustomID); err == nil {
		s.Tickets = append(s.Tickets, custom)
	}
	s.Proof = t.proof(s, me.ID)
	body, err := s.Comment(c.opt.Agent)
	if err != nil {
		return Value{}, fmt.Errorf("choose another key: %w", err)
	}
	posted, err := t.post(ctx, body, me.ID, nil)
	if err != nil {
		return Value{}, err
	}
	listed, err := t.lookFor(ctx, posted.Date, straggle, func(e statebus.Entry) bool { return e.ID == posted.ID })
	if err != nil || listed.ID == "" {
		return Value{}, fmt.Errorf("the value is posted as comment %s, but ClickUp does not list it yet; set it again", posted.ID)
	} else if _, err := statebus.ReadState(listed.Body); err != nil {
		return Value{}, fmt.Errorf("ClickUp has not kept comment %s whole; set a shorter value, and lower clickup.commentLimit", posted.ID)
	}
	return Value{s.Key, value, me.Name, posted.Date.UTC(), posted.ID}, nil
}

// proof shows the holder of a token that it has written a state itself, when it was a member.
// That spares it the request for the list of members.
func (t *ticket) proof(s statebus.State, author string) string {
	mac := hmac.New(sha256.New, []byte(t.opt.Config.ClickUp.Token))
	fmt.Fprintf(mac, "docket state %q %q %q %d %q", author, s.Tickets, s.Key, s.Written.UnixMilli(), s.Value)
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

// Get returns the newest value of a key, or [ErrNoValue]. It never goes back to an older
// value past a comment that is damaged, and may have held a newer one.
func (c *Client) Get(ctx context.Context, name, key string) (_ Value, err error) {
	defer explain(&err, "ticket "+name)
	if err := CheckKey(key); err != nil {
		return Value{}, err
	}
	key = norm.NFC.String(key)
	for s, err := range c.states(ctx, name, key) {
		return s.Value, cmp.Or(err, s.damage)
	}
	return Value{}, fmt.Errorf("%s on ticket %s: %w", key, name, ErrNoValue)
}

// List returns the newest value of every key, in the order of the keys. Where that is damaged,
// it has a problem in its place.
func (c *Client) List(ctx context.Context, name string) (values []Value, problems []string, err error) {
	defer explain(&err, "ticket "+name)
	settled := map[string]bool{}
	for s, err := range c.states(ctx, name, "") {
		if err != nil {
			return nil, nil, err
		}
		isNews := len(s.keys) == 0 || slices.ContainsFunc(s.keys, func(key string) bool { return !settled[key] })
		switch {
		case isNews && s.damage != nil:
			problems = append(problems, s.damage.Error())
		case isNews:
			values = append(values, s.Value)
		}
		if len(s.keys) == 0 {
			break // It may have replaced any older value.
		}
		for _, key := range s.keys {
			settled[key] = true
		}
	}
	sorting.Sort(values, func(a, b Value) int { return cmp.Compare(a.Key, b.Key) })
	return values, problems, nil
}

// stored is a state comment that counts.
type stored struct {
	Value
	keys   []string // those that it may be for; none means any
	damage error
}

// states yields a ticket's state comments, newest first: those that may be for a key, or with
// "" all. It reads no further than its caller does.
func (c *Client) states(ctx context.Context, name, key string) iter.Seq2[stored, error] {
	return func(yield func(stored, error) bool) {
		t, err := c.session(0).open(ctx, name)
		if err != nil {
			yield(stored{}, err)
			return
		}
		for comment, err := range t.comments(ctx) {
			var s stored
			counts := false
			if err == nil && statebus.IsState(comment.Body) {
				s, counts, err = t.readState(ctx, comment, key)
			}
			if (counts || err != nil) && !yield(s, err) || err != nil {
				return
			}
		}
	}
}

// comments yields the ticket's comments, newest first.
func (t *ticket) comments(ctx context.Context) iter.Seq2[clickup.Comment, error] {
	return func(yield func(clickup.Comment, error) bool) {
		seen := map[clickup.Cursor]bool{}
		for cursor, more := (clickup.Cursor{}), true; more; {
			page, err := get(ctx, t.session, func(ctx context.Context) (page []clickup.Comment, err error) {
				page, more, err = t.api.Comments(ctx, t.id, cursor)
				return page, err
			})
			if err == nil && seen[cursor] {
				err = errors.New("ClickUp keeps returning the same page of comments")
			}
			if seen[cursor] = true; err != nil {
				yield(clickup.Comment{}, err)
				return
			}
			for _, comment := range page {
				if cursor = comment.Cursor(); !yield(comment, nil) {
					return
				}
			}
		}
	}
}

// readState reads a state comment, and reports whether it counts for a key.
func (t *ticket) readState(ctx context.Context, c clickup.Comment, key string) (_ stored, counts bool, _ error) {
	state, err := statebus.ReadState(c.Body)
	s := stored{Value: Value{state.Key, state.Value, c.Author.Name, c.Date.UTC(), c.ID}, keys: []string{state.Key}}
	if damage, ok := errors.AsType[*statebus.StateError](err); ok {
		s.keys = damage.Keys
		s.damage = fmt.Errorf("comment %s of %s, which may have the newest value of %s, does not count: %w. "+
			"Set the value again, or delete that comment to go back to the one before",
			c.ID, s.At.Format("2 Jan 15:04 MST"), cmp.Or(strings.Join(s.keys, " or "), "any key"), err)
	}
	if key != "" && len(s.keys) > 0 && !slices.Contains(s.keys, key) {
		return s, false, nil
	}
	isHere := func(id string) bool { return strings.EqualFold(id, t.id) }
	if s.damage == nil && !slices.ContainsFunc(state.Tickets, isHere) {
		if err := t.fetch(ctx); err != nil || !slices.ContainsFunc(state.Tickets, isHere) {
			return s, false, err // It came along when another ticket was duplicated.
		}
	}
	if s.damage == nil && hmac.Equal([]byte(state.Proof), []byte(t.proof(state, c.Author.ID))) {
		return s, true, nil
	}
	counts, err = t.isMember(ctx, c.Author.ID)
	return s, counts, err
}
