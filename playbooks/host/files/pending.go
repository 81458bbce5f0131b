package files

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"docket/playbooks/internal/archive"
	"docket/playbooks/run"
)

// Pending is what only this machine has of effects: the logs of those in flight, and what
// is not stored of those that have ended. It grows until [Pending.Prune] is called.
// The zero Pending is empty.
type Pending struct {
	mu   sync.Mutex
	left map[string]*leavings // by the effect's key
}

// leavings is what one effect has printed and yielded. The fields after peek belong to
// the goroutine that performs it, and then to the one that stores it.
type leavings struct {
	run  string
	logs run.Logs // of its playbook
	log  archive.Log
	peek atomic.Pointer[func(context.Context) []byte]

	files   run.Yield
	before  int64  // the size of log when the effect began
	tail    string // the end of log, as results have it
	keepLog bool
}

// begin returns the leavings for an effect, with the log of the one that it follows.
func (p *Pending) begin(e run.Effect) *leavings {
	p.dropAll(func(key string, _ *leavings) bool { return key == e.Key && e.Follows == "" })
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.left == nil {
		p.left = map[string]*leavings{}
	}
	l := cmp.Or(p.left[e.Follows], p.left[e.Key], &leavings{run: e.Run, logs: e.Logs})
	delete(p.left, e.Follows)
	p.left[e.Key] = l
	l.dropFiles()
	l.before = l.log.Size()
	return l
}

// pendingKeys returns the keys under which a step can have leavings.
func pendingKeys(s run.Step) []string {
	keys := []string{s.Effect, s.Cursor.Unstored}
	if s.Trouble != nil {
		keys = append(keys, s.Trouble.Resume.Unstored)
	}
	return keys
}

func (p *Pending) find(key string) *leavings {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.left[key]
}

// Prune drops what a run no longer needs. No effect may be running that it has not in flight.
func (p *Pending) Prune(r run.Run) {
	var needed []string
	for _, s := range r.Steps {
		needed = append(needed, pendingKeys(s)...)
	}
	p.dropAll(func(key string, l *leavings) bool {
		return l.run == r.ID && (r.State.Ended() || !slices.Contains(needed, key))
	})
}

// Forget drops all of a run that has no effect in flight.
func (p *Pending) Forget(runID string) { p.Prune(run.Run{ID: runID}) }

func (p *Pending) dropAll(unwanted func(key string, l *leavings) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, l := range p.left {
		if unwanted(key, l) {
			l.dropFiles()
			l.log.Close()
			delete(p.left, key)
		}
	}
}

// end takes over what a result yields, and reports whether the log has grown. If the effect
// has printed nothing, the Log of its result is all that it has to say.
func (l *leavings) end(r *run.Result) bool {
	const tailSize = 64 << 10
	l.peek.Store(nil)
	l.files, r.Yield = r.Yield, nil
	if len(l.tail)+len(r.Log) > 2*tailSize { // It is not cut, since half a secret is not found.
		l.tail = ""
	}
	l.tail += r.Log
	if l.log.Size() == l.before {
		_, _ = io.WriteString(&l.log, r.Log) // A Log takes everything.
	}
	return l.log.Size() > l.before
}

func (l *leavings) dropFiles() {
	if l.files != nil {
		_ = l.files.Close() // What stays goes with the run's scratch folder.
		l.files = nil
	}
}

func (l *leavings) setPeek(peek func(context.Context) []byte) { l.peek.Store(&peek) }

// soFar writes the log of an effect that may still be running.
func (l *leavings) soFar(ctx context.Context, w io.Writer, redact func(string) string) error {
	log := &l.log
	if peek := l.peek.Load(); peek != nil {
		log = new(archive.Log)
		defer log.Close()
		_, _ = log.Write((*peek)(ctx)) // A Log takes everything.
	}
	return log.Text(w, redact)
}
