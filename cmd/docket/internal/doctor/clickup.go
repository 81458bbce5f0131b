package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

func (e *exam) token(ctx context.Context) {
	e.survey = daemon.NewSurvey(ctx, daemon.Options{Config: e.cfg, Log: zap.NewNop(), Transport: e.Transport})
	if !e.failed(e.survey.TokenErr) {
		me := e.survey.Me
		e.ok("docket writes as %s (user %s)", run.Person{ID: me.ID, Name: me.Name, Email: me.Email}, me.ID)
	}
}

func (e *exam) quota(context.Context) {
	limit, poll := e.survey.Client.Limit(), e.cfg.ClickUp.Poll
	polls := int(time.Minute / poll)
	if polls <= limit/2 {
		e.ok("%d requests a minute, of which the poll takes %d", limit, polls)
		return
	}
	e.warn(fmt.Sprintf("a poll every %s would take %d of the %d requests a minute, and slow down all else", strict.FormatDuration(poll), polls, limit),
		e.recommend("poll", max(4*time.Minute/time.Duration(limit), 10*time.Millisecond).Round(10*time.Millisecond)))
}

// recommend notes a duration to set, and returns that as a fix.
func (e *exam) recommend(key string, d time.Duration) string {
	e.Settings[key] = strict.FormatDuration(d)
	return fmt.Sprintf("set clickup.%s to %s", key, e.Settings[key])
}

func (e *exam) people(context.Context) {
	s := e.survey
	if e.failed(s.WorkspaceErr) {
		return
	}
	for _, stranger := range s.Strangers {
		e.warn("the group entry "+stranger+" names nobody in the workspace", "invite them, or use the address that they sign in to ClickUp with")
	}
	switch groups := slices.Sorted(maps.Keys(e.cfg.Groups)); {
	case len(groups) == 0:
		e.ok("no groups are defined; every member of the workspace may command")
	case len(s.Strangers) == 0:
		e.ok("everyone in %s is in the workspace", some(groups))
	}
	if s.Person.Role == run.Guest {
		e.warn("the token's user is a guest, who may not be able to see the members, tag or move tickets", "make that user a member")
	}
	if len(s.Person.Groups) > 0 {
		e.warn(fmt.Sprintf("docket writes as %s, who is in %s and so seems to be a person", s.Person, some(s.Person.Groups)),
			"give docket a ClickUp user of its own, so that people can tell their comments apart and it has its own quota")
	}
}

func (e *exam) lists(context.Context) {
	for _, err := range e.survey.ListErrs {
		e.failed(err)
	}
	var names []string
	for _, l := range e.survey.Lists {
		names = append(names, fmt.Sprintf("%s (%s)", l.Name, l.ID))
	}
	if len(names) > 0 {
		e.ok("%s", some(names))
	}
}

func (e *exam) statuses(context.Context) {
	if !e.faults(e.survey.Misfits) {
		e.ok("every list and status that the playbooks name exists")
	}
	for _, l := range e.survey.Lists {
		if _, ok := l.StatusOfType(clickup.StatusClosed); !ok {
			e.warn("the list "+l.Name+" has no closed status, so no step can close a ticket there", "add one in the list's settings")
		}
	}
}

func (e *exam) homeTicket(ctx context.Context) {
	h, err := e.survey.Home(ctx)
	if errors.Is(err, daemon.ErrNoHome) {
		e.note("there is no home ticket yet; docket serve creates it")
		return
	}
	if e.home = h; e.failed(err) {
		return
	}
	switch {
	case h.Holder != nil:
		e.ok("%s; a docket is serving, as process %d on %s", h.Task.URL, h.Holder.PID, h.Holder.Host)
	case h.Installed:
		e.ok("%s; the key matches, and no docket is serving", h.Task.URL)
	case !h.Meant:
		e.warn(fmt.Sprintf("%s is the ordinary ticket “%s”, so docket would start afresh there, and fill it with its own comments", h.Task.URL, h.Task.Name),
			"set clickup.home to the ticket called “docket”, or remove the key and docket doctor finds it")
	default:
		e.ok("%s; no docket has served from it yet", h.Task.URL)
	}
	if e.cfg.ClickUp.Home == "" {
		e.Settings["home"] = h.Task.ID
		e.warn("the config does not name it, so if it were deleted, docket would start afresh and not stop", "set clickup.home to "+h.Task.ID)
	}
	if h.Task.Archived {
		e.warn("it is archived, so docket does not see the commands on it", "restore it from the archive")
	}
	if h.Paused {
		e.warn("docket is paused, so no step starts", "comment "+e.cfg.CommandPrefixes[0]+"resume on the home ticket")
	}
}

func (e *exam) versions(ctx context.Context) {
	e.cases(ctx)
	if !e.home.Installed {
		return
	}
	for _, f := range e.files {
		ref := f.Playbook.AsPublished(e.home.Published).Ref()
		if ref != f.Playbook.Ref() {
			e.warn(f.Path+" was published without the files beside its skills, so they are not read", "raise its version")
		}
		if !f.Playbook.Prerelease() && ref.Clashes(e.home.Published) {
			e.fail(fmt.Sprintf("%s is refused, because %s %s is published with other content", f.Path, ref.Name, ref.Version), "raise its version")
		}
	}
	if e.blocked[e.current] == "" {
		e.ok("no playbook has changed since its version was published")
	}
}

func (e *exam) runs(ctx context.Context) {
	if !e.home.Installed {
		return
	}
	report, err := e.survey.OpenRuns(ctx, e.home)
	if e.failed(err) {
		return
	}
	before := len(e.Findings)
	for _, problem := range report.Problems {
		e.warn(problem, "docket inspect shows what is left of the ticket's runs")
	}
	for _, r := range report.Runs {
		name := fmt.Sprintf("run %d of %s on %s", r.Run.Number, r.Run.Playbook.Name, r.URL)
		if r.Problem != "" {
			e.warn(name+" cannot go on: "+r.Problem, "see which steps have run, and comment "+e.cfg.CommandPrefixes[0]+"cancel there")
		} else if r.Run.State == run.Escalated {
			e.warn(name+" is escalated", "its last comment says what to type")
		}
	}
	if len(e.Findings) == before {
		e.ok("%d open, and no record is damaged", len(report.Runs))
	}
}
