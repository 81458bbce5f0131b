package board

import (
	"cmp"
	"strings"

	"docket/internal/lazy"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/run"
)

// hint is one thing to try. A click on it sets the page up, and leaves the
// sending to the visitor.
type hint struct {
	Text   string `json:"text"`
	Type   string `json:"type,omitempty"`   // what to type
	As     string `json:"as,omitempty"`     // whom to be
	Ticket string `json:"ticket,omitempty"` // the title of the ticket to open
	Chat   string `json:"chat,omitempty"`   // the chat to type in, rather than a ticket
	Kill   bool   `json:"kill,omitempty"`   // it is about the button that kills the daemon
}

// hintsFor says how each of a playbook's triggers is fired.
func hintsFor(p *playbooks.Playbook) (hints []hint) {
	byHand := hint{Text: "Comment on any ticket", Type: command("run "+p.Ref().Name, p.Manual().Usage)}
	for _, t := range p.Triggers() {
		where := ""
		if len(t.Lists) > 0 {
			where = " in " + strings.Join(t.Lists, " or ")
		}
		var h hint
		switch t.Type {
		case run.OnCommand:
			h = hint{Text: "Comment on a ticket" + where, Type: command(t.Word, t.Usage)}
		case run.OnChat:
			h = hint{Text: "Say it in Teams", Type: command(t.Word, t.Usage), Chat: append(t.In, mainChat)[0]}
		case run.OnCron:
			h = hint{Text: "It runs on the schedule " + t.Schedule + ". To run it now, comment", Type: byHand.Type}
		case run.OnMoved:
			h.Text = "Move a ticket" + where + destination(t)
		case run.OnCreated:
			h.Text = "Create a ticket" + where
		case run.OnCommented:
			h.Text = "Write any comment on a ticket" + where
		case run.OnUpdated:
			h.Text = "On a ticket" + where + ", set " + cmp.Or(strings.Join(t.Fields, " or "), "the tag "+t.Tag)
		}
		hints = append(hints, h)
	}
	if len(hints) == 0 {
		return []hint{byHand}
	}
	return hints
}

func destination(t playbooks.Trigger) string {
	switch {
	case len(t.To) > 0:
		return " to “" + cmp.Or(t.To[0].Name, t.To[0].Type) + "”"
	case len(t.ToList) > 0:
		return " to the list " + t.ToList[0]
	case len(t.From) > 0:
		return " out of “" + cmp.Or(t.From[0].Name, t.From[0].Type) + "”"
	}
	return " elsewhere"
}

var (
	optional = lazy.Regexp(`\[[^]]*\]`)
	choice   = lazy.Regexp(`<[^:>]+: ([^|>]+)\|[^>]*>`)
)

// command makes an example of a usage such as "<service: api|web> [note=…]".
func command(word, usage string) string {
	args := choice.ReplaceAllString(optional.ReplaceAllString(usage, ""), "$1")
	return text.OneLine("!" + word + " " + args)
}
