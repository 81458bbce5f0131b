// Package demo plays one release from its command to its closed ticket.
//
// Only ClickUp and the people are simulated. The daemon is this program, started
// as a child with "serve" and killed with SIGKILL. What the demo prints is read
// from the simulator and from the file that the steps write, and the demo fails
// if the story does not go as told.
package demo

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
	"docket/cmd/docket/internal/child"
)

var (
	//go:embed docket.yaml
	config []byte
	//go:embed playbooks
	disk embed.FS
)

// patience is how long any one thing may take on a very busy machine.
const patience = time.Minute

// stage holds what outlives a daemon.
type stage struct {
	*narrator
	root     string   // a temporary folder
	env      []string // for a daemon
	ana, ben clickupsim.Person
	daemon   *child.Daemon // the one that is running, if any
	log      *child.Log    // its own
}

// Play runs the demo and tells its story on out.
func Play(ctx context.Context, out io.Writer) (err error) {
	root, err := os.MkdirTemp("", "docket-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary folder; set TMPDIR to one that is writable: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()

	sim := clickupsim.New(clickupsim.Options{Workspace: "9001", RateLimit: 10_000})
	server := sim.Listen("docket")
	defer server.Close()
	bot := sim.AddUser(clickupsim.User{Name: "docket", Token: "pk_" + rand.Text()})
	s := &stage{
		root: root,
		env:  []string{"CLICKUP_URL=" + server.URL, "CLICKUP_TOKEN=" + bot.Token, "DOCKET_KEY=" + rand.Text() + rand.Text()},
		ana:  sim.AddUser(clickupsim.User{Name: "Ana", Email: "ana@example.com"}),
		ben:  sim.AddUser(clickupsim.User{Name: "Ben", Email: "ben@example.com"}),
	}
	list := sim.AddList(clickupsim.List{ID: "901", Name: "Releases", Statuses: clickupsim.Statuses("to do", "in progress", "shipped")})
	s.narrator = newNarrator(out, sim, s.ana.Create(clickupsim.Task{List: list, Name: "Ship the API"}))
	defer func() {
		if s.daemon != nil {
			s.daemon.Kill()
		}
	}()

	s.title("docket demo", "ClickUp is simulated. The daemon, its scripts and the kill -9 are real.")
	for _, scene := range []func(context.Context) error{s.command, s.crash, s.resume, s.approve, s.account} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) command(ctx context.Context) error {
	s.scene("Ana asks for a release on the ticket “Ship the API”")
	if err := s.start(ctx, "first"); err != nil {
		return err
	}
	s.ana.Comment(s.ticket, "!release api")
	return s.await(ctx, "the migration", func() bool { return len(s.production()) == 2 })
}

func (s *stage) crash(context.Context) error {
	s.scene("The daemon dies in the middle of a step")
	d := s.daemon
	d.Kill()
	s.daemon = nil
	s.paragraph(s.shell(fmt.Sprint("kill -9 ", d.Pid)), s.shell("rm -rf "+filepath.Base(d.Dir)+"/"))
	s.paragraph("The database is migrated, but nothing has recorded that.", "All that is left of the run is the comment above.")
	return os.RemoveAll(d.Dir)
}

func (s *stage) resume(ctx context.Context) error {
	s.scene("Another daemon starts on an empty disk")
	s.paragraph("It will find Migrate interrupted. Rather than guess or run it again, it asks", "the step's probe whether the migration happened.")
	if err := s.start(ctx, "second"); err != nil {
		return err
	}
	return s.await(ctx, "the request for approval", s.cardSays("waiting for approval"))
}

func (s *stage) approve(ctx context.Context) error {
	s.scene("Ben approves")
	s.ben.Comment(s.ticket, "!approve")
	return s.await(ctx, "the end of the run", s.cardSays("succeeded"))
}

func (s *stage) account(context.Context) error {
	s.scene("What happened in production")
	log := s.production()
	s.paragraph(append([]string{s.shell("cat production.log")}, log...)...)
	task, _ := s.sim.Task(s.ticket)
	if len(log) != 3 || len(slices.Compact(slices.Sorted(slices.Values(log)))) != 3 || task.StatusType != "closed" {
		return fmt.Errorf("each step should have run once and the ticket should be closed, but it is %q and the steps did this: %q", task.Status, log)
	}
	s.println("")
	s.title("Each step ran once, and the ticket is closed.", "The comments were docket's only database.")
	return nil
}

// production returns what the steps have done so far.
func (s *stage) production() []string {
	data, _ := os.ReadFile(filepath.Join(s.root, "production.log")) // missing until the first step is done
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (s *stage) cardSays(state string) func() bool {
	return func() bool { return strings.HasSuffix(s.headline, state) }
}

// start runs a daemon in a new folder, and waits until it serves.
func (s *stage) start(ctx context.Context, name string) (err error) {
	dir := filepath.Join(s.root, name)
	s.log = new(child.Log)
	if err = os.CopyFS(dir, disk); err == nil {
		s.daemon, err = child.Start(dir, config, s.env, s.log)
	}
	if err != nil {
		return fmt.Errorf("cannot start docket serve: %w", err)
	}
	s.paragraph(s.shell(fmt.Sprintf("cd %s/ && docket serve &  # process %d", name, s.daemon.Pid)))
	return s.await(ctx, "the daemon's start", func() bool { return strings.Contains(s.log.String(), `"serving"`) })
}

// await tells what happens on the ticket until done reports true.
func (s *stage) await(ctx context.Context, what string, done func() bool) error {
	tick, late := time.NewTicker(20*time.Millisecond), time.After(patience)
	defer tick.Stop()
	for !done() {
		select {
		case <-tick.C:
			s.catchUp()
		case <-ctx.Done():
			return ctx.Err()
		case <-s.daemon.Exited:
			return fmt.Errorf("the daemon exited before %s. Its log:\n%s", what, s.log)
		case <-late:
			return fmt.Errorf("gave up waiting for %s. The daemon's log:\n%s", what, s.log)
		}
	}
	return nil
}
