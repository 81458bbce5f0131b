package daemon

import (
	"context"
	"slices"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/scope"
	"docket/playbooks/run"
	"docket/playbooks/strict"
	"docket/statebus"
)

// ScratchTitle is the title of a ticket on which no docket starts a run.
const ScratchTitle = scope.Scratch

// ErrNoHome means that no docket has served these lists yet.
var ErrNoHome = home.ErrNone

// Survey is what a docket that started now would find. Taking it writes nothing
// and claims no lease. It ends at the first of its errors that is set.
type Survey struct {
	Client *clickup.Client

	Me       clickup.User
	TokenErr error

	Person       run.Person // Me, with its role and groups
	Strangers    []string   // the entries of groups that name no member
	WorkspaceErr error

	Lists    []clickup.List
	ListErrs []error // one for each list, folder or space that cannot be read

	Bus     *statebus.Bus
	Misfits strict.Faults // the lists and statuses that playbooks name, and ClickUp lacks

	d *daemon
}

// NewSurvey connects as [Run] would, but waits out no outage.
func NewSurvey(ctx context.Context, o Options) *Survey {
	d := newDaemon(o)
	err := d.connectOnce(ctx)
	s := &Survey{Client: d.client, Me: d.me, Bus: d.bus, d: d}
	switch {
	case d.people == nil:
		s.TokenErr = d.explain(err)
		return s
	case d.scope == nil:
		s.WorkspaceErr = d.explain(err)
		return s
	}
	s.Person, s.Strangers = d.people.Person(d.me), d.people.Strangers()
	if err != nil {
		s.ListErrs = d.listErrors(ctx, err)
		return s
	}
	s.Lists = d.scope.Watched()
	files, _ := d.folder().Read() // what is wrong offline is for validate to say
	for _, f := range files {
		if f.Misfit {
			s.Misfits = append(s.Misfits, f.Faults...)
		}
	}
	return s
}

// Unclear warns of the names in playbooks that fit two things in the workspace, or
// none. It takes a request for each list, which the survey must have found.
func (s *Survey) Unclear(ctx context.Context) (faults strict.Faults, _ error) {
	folder := s.d.folder()
	workspace, err := folder.Workspace(ctx, s.Client)
	if err != nil {
		return nil, s.d.explain(err)
	}
	workspace.Knows = s.d.people.Knows
	files, _ := folder.Read() // what is wrong offline is for validate to say
	for _, f := range files {
		if f.Playbook != nil {
			faults = append(faults, folder.Unclear(f, workspace)...)
		}
	}
	return faults, nil
}

// listErrors tries each entry of the config alone, after they failed together.
func (d *daemon) listErrors(ctx context.Context, together error) (errs []error) {
	if clickup.Transient(together) {
		return []error{together}
	}
	try := func(sel scope.Selection) {
		if _, err := scope.Open(ctx, d.client, sel); err != nil {
			errs = append(errs, d.explain(err))
		}
	}
	c := d.Config.ClickUp
	for id := range slices.Chunk(c.Lists, 1) {
		try(scope.Selection{Lists: id})
	}
	for id := range slices.Chunk(c.Folders, 1) {
		try(scope.Selection{Folders: id})
	}
	for id := range slices.Chunk(c.Spaces, 1) {
		try(scope.Selection{Spaces: id})
	}
	if len(errs) == 0 {
		return []error{d.explain(together)}
	}
	return errs
}

// HomeSurvey is what the home ticket says.
type HomeSurvey struct {
	Task      clickup.Task
	Meant     bool     // it has a home ticket's tag or title
	Installed bool     // a docket has served from it
	Holder    *Process // the docket that serves now, if any
	Paused    bool
	Published []run.Ref

	home *home.Home
}

// Home reads the home ticket. The survey must have found the lists.
func (s *Survey) Home(ctx context.Context) (HomeSurvey, error) {
	h, err := home.Read(ctx, s.d.homeOptions())
	if err != nil {
		return HomeSurvey{}, s.d.explain(err)
	}
	return HomeSurvey{
		Task: h.Task, Installed: !h.Bus.Term().Installed.IsZero(), Holder: h.Holder,
		Paused: h.Settings().Paused, Published: h.Versions(), home: h,
		Meant: slices.Contains(h.Task.Tags, home.Tag) || h.Task.Name == home.Title,
	}, nil
}

// OpenRuns verifies and returns the runs that are open under that home.
func (s *Survey) OpenRuns(ctx context.Context, h HomeSurvey) (Report, error) {
	report, err := s.d.openRuns(ctx, h.home)
	return report, s.d.explain(err)
}

// Knows reports whether somebody in the workspace has a mail address. The survey
// must have found the workspace.
func (s *Survey) Knows(mail string) bool { return len(s.d.people.Named([]string{mail})) > 0 }
