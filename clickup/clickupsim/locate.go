package clickupsim

import (
	"cmp"
	"strings"
)

// locate finds what a request's path names, or refuses the request. A read of a
// task or a comment may be stale, and then finds it as it was.
func (s *Sim) locate(x *exchange) error {
	named := x.params
	if !x.Write() && named["task"]+named["comment"] != "" {
		x.Age = upTo(x.dice, s.faults.StaleReads)
	}
	unknown := named["team"] != "" && named["team"] != s.workspace ||
		named["space"] != "" && s.spaces[named["space"]] == nil ||
		named["folder"] != "" && s.folder(named["folder"]) == nil
	err := cmp.Or(s.locateTask(x), s.locateComment(x), s.locateList(x), when[error](unknown, errNoAccess))
	if x.Op == OpMove && (err != nil || x.list.deleted) {
		return refusal{errTaskDeleted.status, "", "Task or list not found"}
	}
	return err
}

func (s *Sim) locateTask(x *exchange) error {
	id := cmp.Or(x.params["task"], checklistOwner(x.params["checklist"]))
	if id == "" {
		return nil
	}
	x.ticket = s.byTaskID[id]
	if x.flag("custom_task_ids") {
		x.ticket = when(x.query.Get("team_id") == s.workspace, s.byCustom[id])
	}
	if x.ticket == nil {
		return errNoAccess
	}
	x.Task, x.state = x.ticket.latest().ID, x.ticket.ago(x.Age)
	return s.reachable(x.state)
}

func (s *Sim) locateComment(x *exchange) error {
	c := s.comments[x.params["comment"]]
	switch {
	case x.params["comment"] == "":
		return nil
	case c == nil || c.ago(x.Age) == nil || c.ago(x.Age).Deleted:
		return errCommentGone
	}
	x.comment, x.ticket = c, c.ticket
	barred := (x.Op == OpEdit || x.Op == OpDeleteComment) && s.switches.OwnCommentsOnly && c.latest().Author != x.User
	return cmp.Or(s.reachable(c.ticket.ago(x.Age)), when[error](barred, errForbidden))
}

// locateList finds a list even if it is deleted.
func (s *Sim) locateList(x *exchange) error {
	id := x.params["list"]
	x.list = s.listByID[id]
	switch {
	case x.list == nil && strings.Trim(id, "0123456789") != "":
		return errListID
	case id != "" && (x.list == nil || x.list.hidden):
		return errNoAccess
	}
	return nil
}

func (s *Sim) reachable(t *Task) error {
	switch {
	case t == nil || s.listByID[t.List].hidden:
		return errNoAccess
	case s.gone(t):
		return errTaskDeleted
	}
	return nil
}
