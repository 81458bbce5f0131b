package catalog

import (
	"context"
	"slices"
	"time"

	"docket/daemon/config"
	"docket/internal/retry"
	"docket/playbooks"
)

// grace is how long after they began a load still waits for a version's cases. Nearly all
// take milliseconds, and their playbook is then on offer for the very first poll.
const grace = time.Second

// Trials plays the test cases of playbook versions in the background, and remembers how they
// went. A verdict follows from a version and a config, so it outlasts a term and is not stored.
type Trials struct {
	lifetime context.Context
	config   func() *config.Config

	byDigest map[string]*trial // for one goroutine at a time
}

// NewTrials returns Trials that stop when ctx ends.
func NewTrials(ctx context.Context, config func() *config.Config) *Trials {
	return &Trials{lifetime: ctx, config: config, byDigest: map[string]*trial{}}
}

type testTimeKey struct{}

// WithTestTime returns a context under which each trial takes so much longer. It is for a
// simulated clock, on which cases take no time at all.
func WithTestTime(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, testTimeKey{}, d)
}

// trial is one play of a version's cases.
type trial struct {
	config   *config.Config
	began    time.Time
	cancel   context.CancelFunc
	done     chan struct{}
	failures []string // may be read once done is closed
}

func (t *trial) ended() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Begin starts the trials that these files lack, and gives up those of all other versions. A
// version that has not passed is tried again with each new config.
func (ts *Trials) Begin(files []File) {
	latest, wanted := ts.config(), map[string]*trial{}
	for _, f := range files {
		if f.Playbook == nil || !f.Playbook.HasTests() {
			continue
		}
		digest := f.Playbook.Ref().Digest
		switch t := ts.byDigest[digest]; {
		case wanted[digest] != nil:
		case t != nil && (t.config == latest || t.ended() && len(t.failures) == 0):
			wanted[digest] = t
		default:
			wanted[digest] = ts.start(f.Playbook, latest)
		}
	}
	for digest, t := range ts.byDigest {
		if wanted[digest] != t {
			t.cancel()
		}
	}
	ts.byDigest = wanted
}

func (ts *Trials) start(p *playbooks.Playbook, c *config.Config) *trial {
	ctx, cancel := context.WithCancel(ts.lifetime)
	t := &trial{config: c, began: time.Now(), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer cancel()
		if d, ok := ctx.Value(testTimeKey{}).(time.Duration); ok && d > 0 {
			_ = retry.Sleep(ctx, d) // If ctx has ended, so do the cases.
		}
		t.failures = Failures(ctx, p, c)
		if ctx.Err() == nil { // What is given up has no verdict.
			close(t.done)
		}
	}()
	return t
}

// attend gives each file its trial, once that has ended or had its grace. It returns those that
// go on.
func (ts *Trials) attend(ctx context.Context, files []File) (running []*trial) {
	ts.Begin(files)
	for i, f := range files {
		if f.Playbook == nil || !f.Playbook.HasTests() {
			continue
		}
		t := ts.byDigest[f.Playbook.Ref().Digest]
		select {
		case <-t.done:
		case <-ctx.Done():
		case <-time.After(time.Until(t.began.Add(grace))):
		}
		files[i].trial, files[i].testing = t, !t.ended()
		if files[i].testing {
			running = append(running, t)
		}
	}
	return running
}

// verdictIsIn reports whether a trial has ended that the last load had to do without.
func (c *Catalog) verdictIsIn() bool { return slices.ContainsFunc(c.awaited, (*trial).ended) }
