package main

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"docket/clickup/clickupsim"
)

// storage fills ClickUp's storage, or frees it.
func (w *world) storage(args []string) {
	changed := switches
	changed.StorageFull = args[0] == "full"
	w.sim.SetSwitches(changed)
}

func (w *world) archivesOf(ticket string) []clickupsim.Attachment {
	task, _ := w.sim.Task(ticket)
	return slices.DeleteFunc(slices.Clone(task.Attachments), func(a clickupsim.Attachment) bool {
		return !strings.HasPrefix(a.Name, "docket-")
	})
}

func (w *world) archives(args []string) (bool, string) {
	n := strconv.Itoa(len(w.archivesOf(args[0])))
	return n == args[1], n
}

// spoil deletes a ticket's encrypted attachments, and may put others of their names there.
func (w *world) spoil(args []string) {
	ana := w.person("ana")
	for _, a := range w.archivesOf(args[0]) {
		ana.DeleteAttachment(args[0], a.ID)
		if args[1] == "alter" {
			data := slices.Clone(a.Data)
			data[len(data)/2]++
			ana.Attach(args[0], a.Name, data)
		}
	}
}

// unspoil attaches again what docket has attached to a ticket.
func (w *world) unspoil(args []string) {
	for _, c := range w.sim.Changes() {
		if c.Kind == clickupsim.Attached && c.Request > 0 && c.Task.ID == args[0] {
			a := c.Task.Attachments[len(c.Task.Attachments)-1]
			w.person("ana").Attach(args[0], a.Name, a.Data)
		}
	}
}

// links follows a link in docket's newest comment, as its reader would.
func (w *world) links(args []string) (bool, string) {
	for _, block := range w.newest(args[0]).Blocks {
		address, isLink := block.Attributes["link"].(string)
		if !isLink || block.Text != args[1] {
			continue
		}
		resp, err := http.Get(address)
		w.ts.Check(err)
		content, err := io.ReadAll(resp.Body)
		w.ts.Check(err)
		w.ts.Check(resp.Body.Close())
		return w.matches(args[2], string(content)), fmt.Sprintf("%.2000s", content)
	}
	return false, "no such link"
}
