package home

import (
	"reflect"
	"slices"
	"time"

	"docket/playbooks/run"
)

// Cursor is how far a chat has been heard. Its dates are Graph's, but for Since.
type Cursor struct {
	Since  time.Time `json:"since"`          // when docket began to listen
	Heard  time.Time `json:"heard,omitzero"` // every older message is dealt with, or has an open route
	Routes []Route   `json:"routes,omitempty"`
}

// Open returns the routes of the commands that have no answer yet.
func (c Cursor) Open() []Route {
	return slices.DeleteFunc(slices.Clone(c.Routes), func(r Route) bool { return !r.Open })
}

// Route says which ticket a command in a chat is for. It is saved before the ticket hears of
// the command, and kept until the command is answered and the cursor has passed it.
type Route struct {
	Message string    `json:"message"`
	Root    string    `json:"root,omitempty"` // of a reply in a channel
	At      time.Time `json:"at"`
	Ticket  string    `json:"ticket"`         // empty until it is found or created
	Open    bool      `json:"open,omitempty"` // the command has no answer yet
}

// Card is a run's card in a chat. It lasts as long as the run's listing.
type Card struct {
	Run  string `json:"run"`
	Chat string `json:"chat"`

	Origin  string `json:"origin,omitempty"`  // the message that started the run, if that was here
	Thread  string `json:"thread,omitempty"`  // in a channel
	Message string `json:"message,omitempty"` // the card, once it is posted
	Hidden  bool   `json:"hidden,omitempty"`  // it never is, and the chat sees only the run's questions

	Shown  string `json:"shown,omitempty"`  // a hash of what it shows
	Owed   bool   `json:"owed,omitempty"`   // the run may have moved on since
	Called string `json:"called,omitempty"` // names the last post that called a person

	Asked  time.Time `json:"asked,omitzero"`  // of the last question that the chat has shown
	Put    time.Time `json:"put,omitzero"`    // when it did, on Graph's clock
	Closed time.Time `json:"closed,omitzero"` // and when it showed that settled

	For run.WaitKind `json:"for,omitempty"` // what that question asks for

	Invitations []Invitation `json:"invitations,omitempty"` // oldest first; copies of the card share them
	Successor   int          `json:"successor,omitempty"`   // the run that has taken the place of this failed one
}

// Invitation is a post beside a card that says how to reply.
type Invitation struct {
	Ref     string    `json:"ref"`
	At      time.Time `json:"at"`                // it was not posted before then
	Message string    `json:"message,omitempty"` // once it is known to be posted
	Root    string    `json:"root,omitempty"`    // in a channel
	Closed  bool      `json:"closed,omitempty"`  // it says so no more
}

// Invitation returns the invitation with a ref, or the zero one.
func (c Card) Invitation(ref string) Invitation {
	if i := slices.IndexFunc(c.Invitations, func(in Invitation) bool { return in.Ref == ref }); i >= 0 {
		return c.Invitations[i]
	}
	return Invitation{}
}

// PutInvitation adds or replaces an invitation, in this copy of the card alone.
func (c *Card) PutInvitation(in Invitation) {
	c.Invitations = slices.Clone(c.Invitations)
	if i := slices.IndexFunc(c.Invitations, func(o Invitation) bool { return o.Ref == in.Ref }); i >= 0 {
		c.Invitations[i] = in
	} else {
		c.Invitations = append(c.Invitations, in)
	}
}

func (c Card) equal(o Card) bool { return reflect.DeepEqual(c, o) }

// Invited reports whether a message is one of the card's invitations.
func (c Card) Invited(message string) bool {
	return slices.ContainsFunc(c.Invitations, func(in Invitation) bool { return in.Message == message })
}

// Card returns the card of a run in a chat.
func (e Entry) Card(run, chat string) (Card, bool) {
	if i := slices.IndexFunc(e.Cards, func(c Card) bool { return c.Run == run && c.Chat == chat }); i >= 0 {
		return e.Cards[i], true
	}
	return Card{}, false
}

// PutCard adds or replaces a card.
func (e *Entry) PutCard(c Card) {
	if i := slices.IndexFunc(e.Cards, func(o Card) bool { return o.Run == c.Run && o.Chat == c.Chat }); i >= 0 {
		e.Cards[i] = c
	} else {
		e.Cards = append(e.Cards, c)
	}
}

// Owes reports whether a chat has yet to show where a run stands.
func (e Entry) Owes(run string) bool {
	return slices.ContainsFunc(e.Cards, func(c Card) bool { return c.Run == run && c.Owed })
}
