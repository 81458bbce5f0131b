package simtest_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

const retitled = `apiVersion: docket/v1
kind: Playbook
name: retitled
version: 1.0.0
triggers: [{ type: updated, fields: [title] }]
steps: [{ id: look, run: look, access: read-only }]
`

// watchers returns playbooks with 300 triggers in all, each with a tag of its own for the %s.
func watchers(trigger string) (sources []string) {
	for i := range 12 {
		var triggers []string
		for j := range 25 {
			triggers = append(triggers, fmt.Sprintf(trigger, fmt.Sprintf("t%d-%d", i, j)))
		}
		sources = append(sources, strings.NewReplacer("retitled", fmt.Sprint("watch", i),
			"{ type: updated, fields: [title] }", strings.Join(triggers, ", ")).Replace(retitled))
	}
	return sources
}

func checkpointComments(w *simtest.World, text string) []clickupsim.Comment {
	return slices.DeleteFunc(w.Sim.Comments(w.Home()), func(c clickupsim.Comment) bool {
		return !strings.HasPrefix(c.Text, "Checkpoint") || !strings.Contains(c.Text, text)
	})
}

// TestCheckpointInPieces has so many triggers that neither the root nor one ticket's
// marks fit into a comment. Wherever a save is cut short, the next docket finds a whole
// checkpoint, and the home does not fill up.
func TestCheckpointInPieces(t *testing.T) {
	sources := watchers("{ type: updated, tag: %s, fields: [priority, description] }")
	for _, lastWrite := range []string{"Tickets: 2. (Piece 1 of", "Tickets: 2. (Piece 2 of", "UTC. (Piece 1 of"} {
		t.Run(lastWrite, func(t *testing.T) {
			simtest.Run(t, simtest.Setup{Playbooks: append(slices.Clip(sources), retitled)}, func(w *simtest.World) {
				w.Config.ClickUp.CommentLimit = 3000
				ticket := w.Ana.Create(clickupsim.Task{List: w.List, Name: "Title", Description: "Every trigger marks it"})
				w.Sleep(time.Hour)
				d := w.Serve()
				rename := func(n int) {
					w.Ana.Rename(ticket, fmt.Sprint("Title ", n))
					w.Sleep(2 * time.Minute)
				}
				for n := range 3 {
					rename(n)
				}
				var cut atomic.Bool
				w.Sim.SetFaults(clickupsim.Faults{Choose: func(r clickupsim.Request) clickupsim.Fault {
					if cut.Load() {
						return clickupsim.LostRequest
					}
					cut.Store(strings.Contains(r.Body, lastWrite))
					return ""
				}})
				w.Ana.Rename(ticket, "Title 3")
				w.Until("a save to be cut short", cut.Load)
				d.Crash()
				w.Sleep(time.Second)
				w.Sim.SetFaults(clickupsim.Faults{})
				w.Serve()
				w.Sleep(time.Minute)
				rename(4)
				w.Sleep(20 * time.Minute)
				runs, comments := len(w.Runs("")), len(checkpointComments(w, ""))
				if runs != 5 || comments > 16 {
					w.T.Errorf("%d runs, and a checkpoint in %d comments", runs, comments)
				}
				if slices.ContainsFunc(w.History().Records, func(r *check.Record) bool { return r.Topic != "" }) {
					w.T.Error("docket has reported trouble")
				}
			})
		})
	}
}

// TestShardedCheckpoint has more marks than one comment holds. Whatever befalls the
// parts, no ticket fires that has not changed.
func TestShardedCheckpoint(t *testing.T) {
	parts := func(w *simtest.World) []clickupsim.Comment { return checkpointComments(w, "Checkpoint, part") }
	for name, mishap := range map[string]func(*simtest.World, *simtest.Daemon){
		"a crash between two parts": func(w *simtest.World, d *simtest.Daemon) {
			for len(parts(w)) == 0 && !d.Serving() {
				w.Sleep(20 * time.Millisecond)
			}
			d.Crash()
		},
		"a part is deleted": func(w *simtest.World, d *simtest.Daemon) {
			d.AwaitServing()
			d.Crash()
			w.Sleep(time.Second)
			w.Cem.DeleteComment(parts(w)[0].ID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Run(t, simtest.Setup{Playbooks: []string{retitled}}, func(w *simtest.World) {
				w.Config.ClickUp.CommentLimit = 3000
				var tickets []string
				for i := range 300 {
					tickets = append(tickets, w.Ticket(fmt.Sprint("Ticket ", i)))
				}
				w.Sleep(time.Hour)
				mishap(w, w.Start(simtest.Options{}))
				w.Serve().Crash()
				for _, id := range tickets[:10] {
					w.Ana.Comment(id, "Still the same title")
				}
				w.Ana.Rename(tickets[10], "Another title")
				w.Finish()
				w.Await(tickets[10], "retitled", "succeeded")
				if runs, n := len(w.Runs("")), len(parts(w)); runs != 1 || n < 2 {
					w.T.Errorf("%d runs, and a checkpoint in %d parts", runs, n)
				}
			})
		})
	}
}
