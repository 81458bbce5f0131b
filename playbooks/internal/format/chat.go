package format

import (
	"slices"
	"strings"

	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Teams is what config offers of Microsoft Teams.
type Teams struct {
	Chats []string // none if Teams is not set up
	Polls bool
	Bus   bool
}

// Called reports whether the word was written as a name, with an @.
func (t *Trigger) Called() bool { return t.called }

func (b *builder) chatTrigger(t *Trigger, input *eval.Type) {
	t.Word.Value, t.called = strings.CutPrefix(t.Word.Value, "@")
	b.command(t, input)
	b.eventScope().Template(t.Title)
	b.chats(t.In)
	switch {
	case t.List != "" && t.Ticket != "":
		b.faults.Errorf(t.Pos(), "list creates a ticket each time, and ticket uses the same one; keep one of the two")
	case t.List == "" && t.Title != nil:
		b.faults.Errorf(t.Title.Pos(), "title is for the tickets that list creates; add list, or remove title")
	}
	b.polls(t.Pos(), "a chat trigger")
}

// polls checks that docket would hear what is said in Teams.
func (b *builder) polls(at strict.Pos, what string) {
	if b.names != nil && !b.names.Teams.Polls {
		b.faults.Errorf(at, "%s needs teams.poll in docket.yaml, which has no default: Microsoft's terms allow polling once a day, so read docs/teams.md first", what)
	}
}

// chats checks that each name is that of a chat.
func (b *builder) chats(names []strict.At[string]) {
	for _, name := range names {
		if b.names == nil {
			b.faults.Warn(warning.NoConfig, name.Pos, "there is no config in which to look up the chat %q", name.Value)
		} else if known := b.names.Teams.Chats; !slices.Contains(known, name.Value) {
			b.faults.Errorf(name.Pos, "there is no chat %q under teams.chats in docket.yaml%s", name.Value, strict.Suggest(name.Value, known))
		}
	}
}

// chatSteps checks where the chat steps post and read.
func (b *builder) chatSteps() {
	for _, s := range b.built {
		for _, to := range s.Chats {
			onBus := strings.HasPrefix(to.Value, "@")
			switch {
			case to.Value != "" && to.Value != run.AllChats && !strings.Contains(to.Value, "@"):
				b.chats([]strict.At[string]{to})
			case b.names == nil:
			case len(b.names.Teams.Chats) == 0:
				b.faults.Errorf(to.Pos, "a chat step needs a teams section in docket.yaml")
			case onBus && !b.names.Teams.Bus:
				b.faults.Errorf(to.Pos, "a message to an agent needs teams.bus in docket.yaml")
			case onBus && s.Waits:
				b.polls(to.Pos, "awaitReply")
			}
		}
		if c := s.decl.Chat; c != nil && c.Read != nil && !run.Class(b.Classification).Above(run.Internal) {
			b.faults.Warn(warning.ReadableChat, s.decl.pos("chat"),
				"whoever can see the ticket can decode what this step reads; add classification: confidential to the playbook")
		}
		if c := s.decl.Chat; c != nil && c.Text != nil && c.To == nil && b.trigger(run.OnChat) == nil {
			b.faults.Errorf(s.decl.pos("chat"), "without a chat trigger there is no thread to post in; name a chat with to")
		}
	}
}
