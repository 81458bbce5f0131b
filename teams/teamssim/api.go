package teamssim

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Op is a kind of request.
type Op string

// The requests that the simulator knows.
const (
	OpSignIn   Op = "sign in" // any request to the login host
	OpMe       Op = "me"
	OpChats    Op = "chats"
	OpMembers  Op = "members"
	OpMessages Op = "messages"
	OpReplies  Op = "replies"
	OpMessage  Op = "message"
	OpPost     Op = "post" // replies and quotes too
	OpEdit     Op = "edit"
)

// endpoint is one route of Graph.
type endpoint struct {
	pattern string
	op      Op
	scope   string
	handle  func(*Sim, *exchange) (object, error)
}

const (
	chat    = "/v1.0/chats/{id}"
	channel = "/v1.0/teams/{team}/channels/{id}"
)

var endpoints = []endpoint{
	{"GET /v1.0/me", OpMe, "User.Read", (*Sim).me},
	{"GET /v1.0/me/chats", OpChats, "Chat.ReadWrite", (*Sim).listChats},

	{"GET " + chat + "/members", OpMembers, "Chat.ReadWrite", (*Sim).listMembers},
	{"GET " + chat + "/messages", OpMessages, "Chat.ReadWrite", (*Sim).listChat},
	{"GET " + chat + "/messages/{message}", OpMessage, "Chat.ReadWrite", (*Sim).get},
	{"POST " + chat + "/messages", OpPost, "Chat.ReadWrite", (*Sim).post},
	{"POST " + chat + "/messages/replyWithQuote", OpPost, "Chat.ReadWrite", (*Sim).quote},
	{"PATCH " + chat + "/messages/{message}", OpEdit, "Chat.ReadWrite", (*Sim).patch},

	{"GET " + channel + "/members", OpMembers, "ChannelMember.Read.All", (*Sim).listMembers},
	{"GET " + channel + "/messages", OpMessages, "ChannelMessage.Read.All", (*Sim).listChannel},
	{"GET " + channel + "/messages/{message}", OpMessage, "ChannelMessage.Read.All", (*Sim).get},
	{"GET " + channel + "/messages/{root}/replies", OpReplies, "ChannelMessage.Read.All", (*Sim).listReplies},
	{"GET " + channel + "/messages/{root}/replies/{message}", OpMessage, "ChannelMessage.Read.All", (*Sim).get},
	{"POST " + channel + "/messages", OpPost, "ChannelMessage.Send", (*Sim).post},
	{"POST " + channel + "/messages/{root}/replies", OpPost, "ChannelMessage.Send", (*Sim).post},
	{"PATCH " + channel + "/messages/{message}", OpEdit, "ChannelMessage.ReadWrite", (*Sim).patch},
	{"PATCH " + channel + "/messages/{root}/replies/{message}", OpEdit, "ChannelMessage.ReadWrite", (*Sim).patch},
}

// refusal is an error in Graph's format.
type refusal struct {
	status        int
	code, message string
}

func (r refusal) Error() string { return r.message }

func badRequest(message string) refusal { return refusal{http.StatusBadRequest, "BadRequest", message} }

var (
	errToken     = refusal{http.StatusUnauthorized, "InvalidAuthenticationToken", "Lifetime validation failed, the token is expired."}
	errForbidden = refusal{http.StatusForbidden, "Forbidden", "InsufficientPrivileges"}
	errNotFound  = refusal{http.StatusNotFound, "NotFound", "NotFound"}
	errThrottled = refusal{http.StatusTooManyRequests, "TooManyRequests", "Too many requests."}
	errTooLarge  = refusal{http.StatusRequestEntityTooLarge, "RequestEntityTooLarge", "The message is too large."}
)

// admit checks the token, the membership and the rate limits.
func (s *Sim) admit(x *exchange) error {
	g := s.grant(accessToken, strings.TrimPrefix(x.header.Get("Authorization"), "Bearer "))
	if g == nil || s.Now().After(g.expires) {
		return errToken
	}
	x.User = g.user
	if !slices.Contains(g.scopes, x.endpoint.scope) {
		return refusal{http.StatusForbidden, "Forbidden", "Missing scope permissions on the request: " + x.endpoint.scope}
	}
	now := s.Now()
	s.reads = slices.DeleteFunc(s.reads, func(t time.Time) bool { return now.Sub(t) >= time.Second })
	if x.Fault == Throttled || x.Method == http.MethodGet && len(s.reads) >= 20 {
		return errThrottled
	}
	if x.Method == http.MethodGet {
		s.reads = append(s.reads, now)
	}
	if x.In.ID == "" {
		return nil
	}
	switch x.in = s.find(x.In); {
	case x.in == nil:
		return errNotFound
	case x.in.forbidden || !slices.Contains(x.in.members, x.User):
		return errForbidden
	case now.Sub(x.in.served) < time.Second:
		return errThrottled
	}
	x.in.served = now
	return nil
}

func (s *Sim) me(x *exchange) (object, error) {
	u := s.users[x.User]
	return object{"id": u.ID, "displayName": u.Name, "mail": orNull(u.Email), "userPrincipalName": u.Email}, nil
}

func (s *Sim) get(x *exchange) (object, error) {
	m := x.in.message(x.params["message"])
	if m == nil || m.Root != x.params["root"] {
		return nil, errNotFound
	}
	return s.messageJSON(x.in, m), nil
}

// draft reads a chatMessage that a client sent.
func (s *Sim) draft(x *exchange, data []byte) (Message, error) {
	var sent struct {
		Body     struct{ ContentType, Content string }
		Mentions []struct {
			ID          int
			MentionText string
			Mentioned   struct{ User struct{ ID string } }
		}
	}
	if json.Unmarshal(data, &sent) != nil || sent.Body.Content == "" {
		return Message{}, badRequest("Missing body content")
	}
	if len(data) > 100<<10 || len(data) > 28<<10 && s.switches.SmallPosts {
		return Message{}, errTooLarge
	}
	m := Message{From: x.User, Via: x.Conn, HTML: sent.Body.Content}
	if sent.Body.ContentType != "html" {
		m.HTML = html.EscapeString(m.HTML)
	}
	tags := map[string]string{}
	for _, tag := range atTag().FindAllStringSubmatch(m.HTML, -1) {
		if tags[tag[1]] = tag[2]; !s.switches.EscapedMentions {
			tags[tag[1]] = html.UnescapeString(tag[2])
		}
	}
	for _, at := range sent.Mentions {
		if text, ok := tags[strconv.Itoa(at.ID)]; !ok || text != at.MentionText {
			return Message{}, badRequest(fmt.Sprintf("The body has no marker for the mention with Id '%d'.", at.ID))
		}
		m.Mentions = append(m.Mentions, Mention{at.ID, at.MentionText, at.Mentioned.User.ID})
	}
	if len(tags) != len(m.Mentions) {
		return Message{}, badRequest("The body has a marker without a mention.")
	}
	if s.switches.StripHTML {
		m.HTML = strip(m.HTML)
	}
	return m, nil
}

func (s *Sim) post(x *exchange) (object, error) {
	m, err := s.draft(x, []byte(x.Body))
	if err != nil {
		return nil, err
	}
	m.Root = x.params["root"]
	if root := x.in.message(m.Root); m.Root != "" && (root == nil || root.Root != "") {
		return nil, errNotFound
	}
	return s.messageJSON(x.in, s.write(x.in, m)), nil
}

func (s *Sim) quote(x *exchange) (object, error) {
	var sent struct {
		MessageIDs   []string
		ReplyMessage json.RawMessage
	}
	if json.Unmarshal([]byte(x.Body), &sent) != nil || len(sent.MessageIDs) == 0 {
		return nil, badRequest("messageIds must name a message.")
	}
	m, err := s.draft(x, sent.ReplyMessage)
	if err != nil {
		return nil, err
	}
	m.Quotes = sent.MessageIDs[0]
	if quoted := x.in.message(m.Quotes); quoted == nil || !quoted.Deleted.IsZero() {
		return nil, errNotFound
	}
	return s.messageJSON(x.in, s.write(x.in, m)), nil
}

func (s *Sim) patch(x *exchange) (object, error) {
	m := x.in.message(x.params["message"])
	if m == nil || m.Root != x.params["root"] || !m.Deleted.IsZero() {
		return nil, errNotFound
	}
	if m.From != x.User {
		return nil, errForbidden
	}
	changed, err := s.draft(x, []byte(x.Body))
	if err == nil {
		s.edit(m, changed.HTML, changed.Mentions)
	}
	return nil, err
}
