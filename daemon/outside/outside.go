// Package outside is what a script or an agent can do on tickets with an API token alone.
//
// It speaks as people do. [Client.Say] posts a comment, and reads what docket answers from
// the ticket's records: verified if the config has the key, and otherwise taken on the word
// of the members who posted them. A client that has an agent's name marks its comments, and
// the daemon then gives them its account's rights, less those that only people have.
// [Client.Set] keeps the caller's own state in comments that the daemon passes over.
//
// The token's quota may be a daemon's too, so whatever waits reads one ticket, and ever more slowly.
package outside

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/config"
	"docket/internal/retry"
	"docket/internal/text"
	"docket/playbooks"
	"docket/statebus"
)

// patience is how long an outage is waited out, unless the caller will wait longer anyway.
const patience = time.Minute

// Options configure a [Client].
type Options struct {
	Config    *config.Config
	Agent     string            // if set, all that is written is marked as this agent's
	Transport http.RoundTripper // nil means http.DefaultTransport
	Progress  func(string)      // if set, is told a sentence when there is news during a wait
}

// Client is safe for concurrent use.
type Client struct {
	opt Options
	api *clickup.Client
}

// New returns a client. It sends nothing.
func New(o Options) *Client {
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	return &Client{o, o.connect(o.Config.ClickUp.Workspace)}
}

func (o Options) connect(workspace string) *clickup.Client {
	c := o.Config.ClickUp
	return clickup.New(clickup.Options{URL: c.URL, Token: c.Token, Workspace: workspace, Transport: o.Transport})
}

// CheckAgent returns what is wrong with a name for an agent, if anything is.
func CheckAgent(name string) error {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune(" _.-", r)
	}
	if name == "" || name != strings.TrimSpace(name) || strings.ContainsFunc(name, odd) ||
		text.Chars.Len(name) > statebus.MaxAgentName {
		return fmt.Errorf("an agent's name has up to %d letters, digits, blanks, _, . and -, as in scout", statebus.MaxAgentName)
	}
	return nil
}

// checkText refuses what must not be put on a ticket.
func (c *Client) checkText(s string) error {
	switch {
	case !utf8.ValidString(s) || strings.ContainsRune(s, 0):
		return errors.New("it is not text; encode binary data as base64")
	case playbooks.NewRedactor(c.opt.Config.Sensitive()...).String(s) != s:
		return errors.New("it holds the token or another secret of the config, and all who see the ticket could read it")
	}
	return nil
}

// session is one call's way to ClickUp.
type session struct {
	opt   Options
	api   *clickup.Client
	bus   *statebus.Bus
	tries retry.Policy
	pace  pace

	workspaces []clickup.Workspace // nil until they are needed
}

func (c *Client) session(wait time.Duration) *session {
	s := &session{opt: c.opt, tries: retry.Within(max(wait, patience)), pace: pace{time.Now()}}
	s.use(c.api)
	return s
}

func (s *session) use(api *clickup.Client) {
	cfg := s.opt.Config
	o := statebus.Options{Client: api, Log: zap.NewNop(), Key: cfg.Key, PreviousKeys: cfg.PreviousKeys}
	s.api, s.bus = api, statebus.Keyless(o)
	if s.verifies() {
		s.bus = statebus.New(o)
	}
}

func (s *session) verifies() bool { return s.opt.Config.Key != "" }

// get makes a read, and waits out an outage.
func get[T any](ctx context.Context, s *session, read func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, s.tries.Within+patience) // for a quota that never has room
	defer cancel()
	return retry.Get(ctx, s.tries, clickup.Transient, func() (T, error) { return read(ctx) })
}

// visible returns the workspaces that the token can see.
func (s *session) visible(ctx context.Context) (_ []clickup.Workspace, err error) {
	if s.workspaces == nil {
		s.workspaces, err = get(ctx, s, s.api.Workspaces)
	}
	return s.workspaces, err
}

// enter makes sure that requests can name the workspace.
func (s *session) enter(ctx context.Context) error {
	if s.opt.Config.ClickUp.Workspace != "" {
		return nil
	}
	all, err := s.visible(ctx)
	if err != nil {
		return err
	}
	if len(all) != 1 {
		return fmt.Errorf("the token is in %d workspaces, so write a config that has clickup.token and clickup.workspace", len(all))
	}
	s.use(s.opt.connect(all[0].ID))
	return nil
}

// ticket is one ticket in a session.
type ticket struct {
	*session
	id   string       // as it was given, until task is read
	task clickup.Task // zero until it is needed
}

// open returns the ticket with an id or URL. Only a custom id may take a request.
func (s *session) open(ctx context.Context, name string) (*ticket, error) {
	id, err := clickup.TaskID(name)
	if err == nil && strings.ContainsAny(id, "-_") {
		err = s.enter(ctx)
	}
	return &ticket{session: s, id: id}, err
}

// find is open for a caller that needs the task.
func (s *session) find(ctx context.Context, name string) (*ticket, error) {
	t, err := s.open(ctx, name)
	if err == nil {
		err = t.fetch(ctx)
	}
	return t, err
}

func (t *ticket) fetch(ctx context.Context) (err error) {
	if t.task.ID != "" {
		return nil
	}
	t.task, err = get(ctx, t.session, func(ctx context.Context) (clickup.Task, error) { return t.api.Task(ctx, t.id) })
	if err == nil {
		t.id = t.task.ID
	}
	return err
}

// isMember reports whether a user is a member of the ticket's workspace, and no guest.
func (t *ticket) isMember(ctx context.Context, user string) (bool, error) {
	all, err := t.visible(ctx)
	workspace := t.opt.Config.ClickUp.Workspace
	if err == nil && workspace == "" && len(all) > 1 {
		err = t.fetch(ctx)
	}
	if t.task.Workspace != "" {
		workspace = t.task.Workspace
	}
	i := slices.IndexFunc(all, func(w clickup.Workspace) bool { return w.ID == workspace || len(all) == 1 })
	if err != nil {
		return false, err
	} else if i < 0 {
		return false, fmt.Errorf("the token has no access to workspace %s; correct clickup.workspace", workspace)
	}
	return slices.ContainsFunc(all[i].Members, func(m clickup.Member) bool { return m.ID == user && !m.Guest }), nil
}

// explain rewords the error of a call about a ticket or list for whoever made it.
func explain(err *error, name string) {
	switch {
	case errors.Is(*err, clickup.ErrToken):
		*err = errors.New("ClickUp does not accept the token: set clickup.token or $CLICKUP_TOKEN " +
			"to a personal API token (pk_…), which you find in ClickUp under Settings, Apps")
	case errors.Is(*err, clickup.ErrNotFound):
		*err = fmt.Errorf("ClickUp has no %s that this token can see: check the id, or paste its URL", name)
	}
}
