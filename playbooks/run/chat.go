package run

import "time"

// Origin is the message in a chat that started a run.
type Origin struct {
	Name    string `json:"name"` // the chat's, in the config
	Message string `json:"message"`
	Thread  string `json:"thread,omitempty"` // in a channel, the first message of its thread
	URL     string `json:"url,omitempty"`
	Hop     int    `json:"hop,omitempty"` // on the bus, how many agents have passed the task on
}

// ChatOp is one operation on a chat: it reads if Read is set, and else posts.
type ChatOp struct {
	// To is a chat's name, "@agent" on the bus, or the mail address of one
	// person. Empty means the thread that started the run.
	To      string
	Text    string
	Plain   bool     // Text is not Markdown
	Mention []string // mail addresses, ids or groups

	Mentions []Mention `json:",omitempty"` // those in Text

	Read  []string // names of chats, or [AllChats]
	Since time.Duration
	For   string // the person whose chats they are
}

// AllChats stands for every chat that a person shares with docket's account.
const AllChats = "*"

// Posted is the output of a post.
type Posted struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

// Reading is the output of a read.
type Reading struct {
	Messages    []ChatMessage `json:"messages"`    // oldest first
	Unreachable []string      `json:"unreachable"` // the chats that could not be read
	Truncated   bool          `json:"truncated"`   // older messages did not fit
}

// ChatMessage is something that a person or an agent wrote.
type ChatMessage struct {
	ID      string    `json:"id"`
	URL     string    `json:"url"`
	Chat    string    `json:"chat"`
	From    string    `json:"from"`
	At      time.Time `json:"at"`
	Text    string    `json:"text"`
	Tickets []string  `json:"tickets"` // the ids of those that it links to

	// Unanswered says that it mentions the person that the read is for, or asks
	// them something, and that they have not written there since.
	Unanswered bool `json:"unanswered"`
}

// Replied is an agent's reply to the message that a [ForReply] wait names.
type Replied struct {
	To      string `json:"-"`
	From    string `json:"from"`
	Text    string `json:"text"`
	URL     string `json:"url"`
	Failure bool   `json:"-"` // the agent turned the task down, or its run did not succeed
}

func (Replied) signal() {}

// AwaitedReply returns the first of the run's waits for an agent, or nil.
func (r *Run) AwaitedReply() *Wait {
	for _, w := range r.Waits() {
		if w.For == ForReply {
			return w
		}
	}
	return nil
}

// InChat reports whether a chat shows the run, or has something that it waits for.
func (r *Run) InChat() bool {
	return r.AwaitedReply() != nil || r.Event.Chat.Message != "" || len(r.Announce) > 0
}
