package board

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"docket/cmd/docket/internal/child"
	"docket/daemon/config"
)

// downtime is how long a killed daemon stays dead, so that one can see it.
const downtime = 3 * time.Second

// startLine stands in the log before the lines of each daemon.
const startLine = "$ docket serve"

// phase is where the daemon stands.
type phase string

const (
	starting phase = "starting"
	serving  phase = "serving"
	killed   phase = "killed"
	exited   phase = "exited" // of its own accord
)

// keeper keeps one daemon running. The goroutine in run owns all but what mu guards.
type keeper struct {
	root     string
	set      *scenery
	world    *world
	state    config.State // as the command line has it
	log      child.Log    // of every daemon in turn
	refusals refusals
	kills    chan struct{}

	needs  needs // only grows, since open runs keep their playbooks
	stamp  string
	own    *config.Config // the last good one of the user's, or nil
	wanted setting
	daemon *child.Daemon

	mu      sync.Mutex
	shelf   []shelved
	notices []string // what is wrong, besides single playbooks
	shown   daemonView
}

type daemonView struct {
	Phase   phase     `json:"phase"`
	PID     int       `json:"pid"`
	Problem string    `json:"problem"` // why it exited
	Log     []logLine `json:"log"`
}

func newKeeper(root string, set *scenery, w *world, own *config.Config, state config.State) *keeper {
	k := &keeper{
		root: root, set: set, world: w, own: own, state: state,
		kills: make(chan struct{}, 1), needs: needs{needTool: {anyTool}}, shown: daemonView{Phase: starting},
	}
	k.log.Hear = k.refusals.hear
	k.reload()
	return k
}

// restart kills the daemon, wipes its disk and starts another. If none is
// running, it starts one at once.
func (k *keeper) restart() {
	select {
	case k.kills <- struct{}{}:
	default: // a second click, while the first is being dealt with
	}
}

func (k *keeper) run(ctx context.Context) {
	tick := time.NewTicker(100 * time.Millisecond) // within the daemon's poll, to see a change first
	defer tick.Stop()
	defer k.bury()
	due := time.After(0)
	for {
		var gone chan struct{}
		if k.daemon != nil {
			gone = k.daemon.Exited
		}
		select {
		case <-ctx.Done():
			return
		case <-due:
			due = nil
			k.start()
		case <-gone:
			k.bury()
			k.show(exited, 0, strings.TrimPrefix(k.lastWords(), "docket: "))
		case <-k.kills:
			if due = time.After(0); k.daemon != nil {
				k.kill()
				due = time.After(downtime)
			}
		case <-tick.C:
			if k.follow(ctx) {
				due = time.After(0)
			}
		}
	}
}

func (k *keeper) start() {
	dir := filepath.Join(k.root, "disk")
	fmt.Fprintln(&k.log, startLine)
	err := os.WriteFile(filepath.Join(k.root, tokenFile), k.world.robot.teams.TokenFile(), 0o600)
	if err == nil {
		k.daemon, err = child.Start(dir, k.wanted.file, behind(k.world.fence, k.wanted.hosts), &k.log)
	}
	if err != nil {
		k.show(exited, 0, "cannot start docket serve: "+err.Error())
		return
	}
	k.show(starting, k.daemon.Pid, "")
}

func (k *keeper) kill() {
	pid := k.daemon.Pid
	k.bury()
	fmt.Fprintf(&k.log, "$ kill -9 %d && rm -rf disk/\n", pid)
	k.show(killed, pid, "")
}

// bury kills the daemon, if there is one, and wipes its disk.
func (k *keeper) bury() {
	if k.daemon == nil {
		return
	}
	k.daemon.Kill()
	// A step that is being killed may still be writing. What it leaves goes with the root.
	_ = os.RemoveAll(k.daemon.Dir)
	k.daemon = nil
}

// logged reports whether the present daemon has logged text.
func (k *keeper) logged(text string) bool {
	for _, line := range slices.Backward(k.log.Lines()) {
		if strings.HasPrefix(line, "$ ") {
			break
		}
		if strings.Contains(line, text) {
			return true
		}
	}
	return false
}

// lastWords returns what a daemon has printed after its log, or else the last line of that.
func (k *keeper) lastWords() string {
	lines := k.log.Lines() // start has written one
	from := len(lines) - 1
	for from > 0 && !strings.HasPrefix(lines[from-1], "{") && !strings.HasPrefix(lines[from-1], "$ ") {
		from--
	}
	return strings.Join(lines[from:], "\n")
}

func (k *keeper) show(p phase, pid int, problem string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.shown = daemonView{Phase: p, PID: pid, Problem: problem}
}

// view returns the part of the page that is about the daemon and its playbooks.
func (k *keeper) view() state {
	k.mu.Lock()
	defer k.mu.Unlock()
	s := state{Daemon: k.shown, Playbooks: k.refusals.mark(k.shelf, k.set.folder)}
	s.Notices = slices.DeleteFunc(slices.Concat(k.notices, k.refusals.notices()), func(n string) bool { return n == "" })
	for _, line := range k.log.Lines() {
		s.Daemon.Log = append(s.Daemon.Log, readLogLine(line))
	}
	return s
}
