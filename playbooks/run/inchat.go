package run

import (
	"cmp"
	"slices"
)

// ChatGroup names whoever is in the chat of a run, unless config has a group of that name.
const ChatGroup = "chat"

// Seat returns a person as the run is to take them. Only in one of its own chats do they
// count as [ChatGroup].
func (r *Run) Seat(p Person) Person {
	if p.Chat != cmp.Or(r.Origin().Name, ChatGroup) && !slices.Contains(r.Announce, p.Chat) {
		p.Chat = ""
	}
	return p
}
