package home

import "slices"

// maxBookmarks is for how many long tickets the checkpoint has a bookmark.
const maxBookmarks = 500

// pruneBookmarks forgets those of the tickets that have not grown for longest. Such a ticket
// is read whole at its next command. The caller holds the mutex.
func (c *Checkpoint) pruneBookmarks() {
	var tickets []string
	for ticket, e := range c.entries {
		if e.Bookmark != nil {
			tickets = append(tickets, ticket)
		}
	}
	slices.SortFunc(tickets, func(a, b string) int {
		return c.entries[b].Bookmark.Through.Compare(c.entries[a].Bookmark.Through)
	})
	for _, ticket := range tickets[min(len(tickets), maxBookmarks):] {
		c.update(ticket, func(e *Entry) { e.Bookmark = nil })
	}
}
