package demo

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
	"docket/cmd/docket/internal/terminal"
)

// sentinel starts the line of a comment that holds its record.
const sentinel = "docket:v1:"

// folded starts what is left of a card that a later one has outranked.
const folded = "▷"

// narrator prints the story, and what happens on one ticket.
type narrator struct {
	out    io.Writer
	screen terminal.Screen
	sim    *clickupsim.Sim
	ticket string

	scenes   int
	told     int                 // how many of the simulator's changes have been looked at
	comments map[string][]string // the lines of each as last shown
	headline string              // the first line of the last one shown that is not folded
}

func newNarrator(out io.Writer, sim *clickupsim.Sim, ticket string) *narrator {
	return &narrator{out: out, screen: terminal.For(out), sim: sim, ticket: ticket, comments: map[string][]string{}}
}

func (n *narrator) println(text string) { fmt.Fprintln(n.out, text) }

// paragraph prints lines after an empty one.
func (n *narrator) paragraph(lines ...string) {
	n.println("")
	for _, line := range lines {
		n.println("  " + line)
	}
}

func (n *narrator) title(title, subtitle string) {
	n.println(n.screen.Paint(terminal.Bold, title))
	n.println(subtitle)
}

// scene starts the next part of the story.
func (n *narrator) scene(title string) {
	n.catchUp()
	if n.screen.Colour && n.scenes > 0 {
		time.Sleep(1500 * time.Millisecond) // someone is reading along
	}
	n.scenes++
	n.println("\n" + n.screen.Paint(terminal.Bold, fmt.Sprintf("%d. %s", n.scenes, title)))
}

func (n *narrator) shell(command string) string { return n.screen.Paint(terminal.Cyan, "$ "+command) }

// catchUp shows what has happened on the ticket since the last call.
func (n *narrator) catchUp() {
	changes := n.sim.Changes()
	for _, c := range changes[n.told:] {
		if c.Task == nil || c.Task.ID != n.ticket {
			continue
		}
		who := n.sim.User(c.By).Name
		switch c.Kind {
		case clickupsim.Commented:
			n.comment(who+" comments", c.Comment)
		case clickupsim.CommentEdited:
			if strings.HasPrefix(c.Comment.Text, folded) {
				n.comment(who+" folds an earlier card", c.Comment)
			} else {
				n.comment(who+" edits its card", c.Comment)
			}
		case clickupsim.StatusSet:
			n.paragraph(n.screen.Paint(terminal.Faint, "→ ") + who + " moves the ticket to “" + c.Detail + "”")
		}
	}
	n.told = len(changes)
}

// comment shows a new comment whole, and of an edited one what has changed.
func (n *narrator) comment(what string, c *clickupsim.Comment) {
	lines := strings.Split(c.Text, "\n")
	before, edited := n.comments[c.ID]
	n.comments[c.ID] = lines
	if !strings.HasPrefix(c.Text, folded) {
		n.headline = lines[0]
	}

	var shown []string
	for _, line := range lines {
		record := strings.HasPrefix(line, sentinel)
		switch {
		case edited && (record || slices.Contains(before, line)):
		case record:
			shown = append(shown, n.screen.Paint(terminal.Faint, fmt.Sprintf("%.32s… ← the run's state, signed", line)))
		default:
			shown = append(shown, terminal.Safe(line))
		}
	}
	if len(shown) == 0 {
		return
	}
	if edited {
		n.println("  " + n.screen.Paint(terminal.Faint, "├ "+what))
	} else {
		n.paragraph(n.screen.Paint(terminal.Faint, "┌ "+what))
	}
	for _, line := range shown {
		n.println("  " + n.screen.Paint(terminal.Faint, "│ ") + line)
	}
}
