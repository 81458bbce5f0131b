package clickupsim

import (
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Comment is a comment or a threaded reply at one moment.
type Comment struct {
	ID, Task  string
	Parent    string // the comment that it replies to
	Author    string
	Date      time.Time
	Text      string // Blocks as a string
	Blocks    Blocks
	Reactions []Reaction
	Edited    bool // which the API does not show
	Deleted   bool
}

// Reaction is an emoji that someone put on a comment.
type Reaction struct {
	Code, By string
	Date     time.Time
}

// comment is a Comment through time.
type comment struct {
	history[Comment]
	ticket  *ticket
	posted  time.Time // local
	replies []*comment
}

func (s *Sim) commentID() string {
	const base, spread, stride = 90_110_000_000_000, 1_000_000_007, 387_420_489
	for {
		n := int64(s.serial("comment"))
		if s.switches.RandomIDs {
			n = spread + n*stride%spread // a permutation, clear of the rising ids
		}
		if id := strconv.FormatInt(base+n, 10); s.comments[id] == nil {
			return id
		}
	}
}

// body checks blocks and returns them as they are stored.
func (s *Sim) body(blocks Blocks) (Blocks, error) {
	blocks = slices.Clone(blocks)
	for i, b := range blocks {
		if u := s.byID[b.Mention]; u != nil && u.Name != "" {
			blocks[i].Text = "@" + u.Name
		}
	}
	text := blocks.flat(false)
	if strings.TrimSpace(text) == "" {
		return nil, errCommentEmpty
	}
	if limit := s.switches.MaxComment; limit > 0 && utf8.RuneCountInString(text) > limit {
		return nil, errCommentLong
	}
	return blocks.stored(s.switches), nil
}

// post adds a comment to a ticket, or a reply if there is a parent.
func (s *Sim) post(a actor, t *ticket, parent *comment, blocks Blocks) (Comment, error) {
	blocks, err := s.body(blocks)
	if err != nil {
		return Comment{}, err
	}
	state := &Comment{ID: s.commentID(), Task: t.latest().ID, Author: a.user, Date: s.stamp(a, t), Text: blocks.String(), Blocks: blocks}
	c := &comment{ticket: t, posted: s.since(a)}
	c.add(c.posted, state)
	s.comments[state.ID] = c

	kind, touch := Commented, true
	if parent == nil {
		t.comments = inserted(t.comments, c, s.switches.TiesOldestFirst)
	} else {
		if root := s.comments[parent.latest().Parent]; root != nil { // threads have one level
			parent = root
		}
		kind, touch, state.Parent = Replied, !s.switches.SilentReplies, parent.latest().ID
		parent.replies = inserted(parent.replies, c, false)
	}
	if next := *t.latest(); touch {
		next.update(state.Date)
		s.store(a, t, next)
	}
	s.record(a, Change{Kind: kind, Task: t.latest(), Comment: state, Notified: true})
	return *state, nil
}

// inserted puts c among comments by date.
func inserted(comments []*comment, c *comment, beforeTies bool) []*comment {
	i := sort.Search(len(comments), func(i int) bool {
		order := comments[i].latest().Date.Compare(c.latest().Date)
		return order > 0 || order == 0 && beforeTies
	})
	return slices.Insert(comments, i, c)
}

// revise makes next the state of a comment.
func (s *Sim) revise(a actor, c *comment, next Comment, kind Kind, touch bool) {
	c.add(s.since(a), &next)
	if touch {
		s.store(a, c.ticket, s.touched(a, c.ticket, true))
	}
	s.record(a, Change{Kind: kind, Task: c.ticket.latest(), Comment: &next, Notified: kind == CommentEdited && s.switches.EditsNotify})
}

func (s *Sim) edit(a actor, c *comment, blocks Blocks) error {
	blocks, err := s.body(blocks)
	if err != nil {
		return err
	}
	next := *c.latest()
	next.Blocks, next.Text, next.Edited = blocks, blocks.String(), true
	s.revise(a, c, next, CommentEdited, s.switches.EditsTouch)
	return nil
}

// deleteComment deletes a comment and its thread.
func (s *Sim) deleteComment(a actor, c *comment) {
	for _, c := range append([]*comment{c}, c.replies...) {
		if next := *c.latest(); !next.Deleted {
			next.Deleted = true
			s.revise(a, c, next, CommentDeleted, false)
		}
	}
}

// listed returns a comment as a read of that age shows it, or nil if it does not.
func (s *Sim) listed(c *comment, age time.Duration) *Comment {
	state := c.ago(age)
	if lag := s.switches.CommentLag; state == nil || state.Deleted || lag > 0 && time.Since(c.posted) < lag {
		return nil
	}
	return state
}

// copyComments repeats one ticket's comments on another, under their authors' names.
func (s *Sim) copyComments(from, to *ticket) error {
	if !s.switches.CopiesComments {
		return nil
	}
	for _, c := range live(from.comments) {
		if _, err := s.post(actor{user: c.Author, backdated: c.Date}, to, nil, c.Blocks); err != nil {
			return err
		}
	}
	return nil
}

func live(comments []*comment) []Comment {
	var states []Comment
	for _, c := range comments {
		if !c.latest().Deleted {
			states = append(states, *c.latest())
		}
	}
	return states
}

// Comments returns a task's top-level comments as they really are now, oldest first.
func (s *Sim) Comments(task string) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.byTaskID[task]; t != nil {
		return live(t.comments)
	}
	return nil
}

// Replies returns the thread under a comment, oldest first.
func (s *Sim) Replies(comment string) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.comments[comment]; c != nil {
		return live(c.replies)
	}
	return nil
}

// Comment returns a comment or a reply as it really is now, even if it is deleted.
func (s *Sim) Comment(id string) (Comment, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.comments[id]; c != nil {
		return *c.latest(), true
	}
	return Comment{}, false
}
