package files

import (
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

// leavings is what one effect has printed and yielded. All but log and peek belong to the
// goroutine that performs it, and then to the one that stores it.
type leavings struct {
	run  string
	log  archive.Log
	peek atomic.Pointer[func(context.Context) []byte]

	files   run.Yield
	tail    string // the result's Log
	keepLog bool
}

func (p *Pending) begin(e run.Effect) *leavings {
	p.dropAll(func(key string, _ *leavings) bool { return key == e.Key })
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.left == nil {
		p.left = map[string]*leavings{}
	}
	p.left[e.Key] = &leavings{run: e.Run}
	return p.left[e.Key]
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
		needed = append(needed, s.Effect, s.Cursor.Unstored)
		if s.Trouble != nil {
			needed = append(needed, s.Trouble.Resume.Unstored)
		}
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

// end takes over what a result yields. The Log of one that has printed nothing is its whole log.
func (l *leavings) end(r *run.Result) {
	l.peek.Store(nil)
	l.files, l.tail, r.Yield = r.Yield, r.Log, nil
	if l.log.Size() == 0 {
		_, _ = io.WriteString(&l.log, r.Log) // A Log takes everything.
	}
}

func (l *leavings) dropFiles() {
	if l.files != nil {
		_ = l.files.Close() // What stays goes with the run's scratch folder.
		l.files = nil
	}
}

func (l *leavings) setPeek(peek func(context.Context) []byte) { l.peek.Store(&peek) }

// soFar writes the log of an effect that may still be running.
func (l *leavings) soFar(ctx context.Context, w io.Writer, redact func(string) string) (whole bool, _ error) {
	log := &l.log
	if peek := l.peek.Load(); peek != nil {
		log = new(archive.Log)
		defer log.Close()
		_, _ = log.Write((*peek)(ctx)) // A Log takes everything.
	}
	return true, log.Text(w, redact)
}
