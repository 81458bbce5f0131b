package clickupsim

import (
	"encoding/json"
	"slices"
	"sort"
	"time"
)

const commentsPerPage = 25

func (s *Sim) getComments(x *exchange) (any, error) {
	rows := []wireComment{}
	for _, c := range slices.Backward(s.beforeCursor(x, x.ticket.comments)) {
		if state := s.listed(c, x.Age); state != nil {
			rows = append(rows, s.wireComment(state, len(s.thread(c, x.Age))))
		}
		if len(rows) == commentsPerPage {
			break
		}
	}
	return listing(x, rows), nil
}

// beforeCursor returns the comments that the request's cursor leaves. It takes
// both start and start_id to make one.
func (s *Sim) beforeCursor(x *exchange, comments []*comment) []*comment {
	if !x.query.Has("start") || !x.query.Has("start_id") {
		return comments
	}
	start := time.UnixMilli(x.number("start", 0))
	end := sort.Search(len(comments), func(i int) bool { return !comments[i].latest().Date.Before(start) })
	for i := end; i < len(comments) && comments[i].latest().Date.Equal(start); i++ {
		if comments[i].latest().ID == x.query.Get("start_id") {
			return comments[:i+when(s.switches.CursorRepeats, 1)]
		}
	}
	return comments[:end]
}

func listing(x *exchange, rows []wireComment) object {
	x.Listed = each(rows, func(w wireComment) string { return w.ID })
	return object{"comments": rows}
}

func (s *Sim) thread(c *comment, age time.Duration) []*Comment {
	var replies []*Comment
	for _, reply := range c.replies {
		if state := s.listed(reply, age); state != nil {
			replies = append(replies, state)
		}
	}
	return replies
}

func (s *Sim) getReplies(x *exchange) (any, error) {
	rows := each(s.thread(x.comment, x.Age), func(reply *Comment) wireComment { return s.wireComment(reply, 0) })
	if s.switches.RepliesNewestFirst {
		slices.Reverse(rows)
	}
	return listing(x, rows), nil
}

// blocks returns the comment in the request's body. Flat text is not parsed, and
// if there are blocks as well, the comment has both.
func (x *exchange) blocks() (Blocks, error) {
	var body struct {
		Text   string `json:"comment_text"`
		Blocks []struct {
			Type, Text string
			Attributes object
			User       struct{ ID json.Number }
		} `json:"comment"`
	}
	if err := x.decode(&body); err != nil {
		return nil, err
	}
	blocks := when(body.Text != "", Blocks{{Text: body.Text}})
	for _, b := range body.Blocks {
		blocks = append(blocks, Block{Type: b.Type, Text: b.Text, Attributes: b.Attributes, Mention: b.User.ID.String()})
	}
	return blocks, nil
}

// postComment stores a comment or a reply. In this answer alone, id and date are numbers.
func (s *Sim) postComment(x *exchange) (any, error) {
	blocks, err := x.blocks()
	if err != nil {
		return nil, err
	}
	c, err := s.post(x.actor(), x.ticket, x.comment, blocks)
	if err != nil {
		return nil, err
	}
	x.Comment = c.ID
	if x.Op == OpReply && s.switches.ReplyWithoutID {
		return object{}, nil
	}
	return object{
		"id": json.Number(c.ID), "hist_id": "47" + c.ID, "date": c.Date.UnixMilli(),
		"version": object{"object_type": "comment", "object_id": c.ID, "operation": "c"},
	}, nil
}

func (s *Sim) putComment(x *exchange) (any, error) {
	blocks, err := x.blocks()
	if err != nil {
		return nil, err
	}
	return object{}, s.edit(x.actor(), x.comment, blocks)
}

func (s *Sim) removeComment(x *exchange) (any, error) {
	s.deleteComment(x.actor(), x.comment)
	return object{}, nil
}
