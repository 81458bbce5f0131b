package modelloop

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/perform/mcp"
	"docket/playbooks/run"
)

// sessions holds the servers that one attempt at a step has connected to.
type sessions map[string]*mcp.Session

// get returns the session with a server. One that has ended since its last reply is
// started again, or the next call would take the blame.
func (s sessions) get(ctx context.Context, m Means, name string) (*mcp.Session, error) {
	if session := s[name]; session != nil && !session.Ended() {
		return session, nil
	} else if session != nil {
		session.Close()
		delete(s, name)
	}
	server, err := grant.Server(m.Services, name)
	if err != nil {
		return nil, err
	}
	session, err := m.Connect(ctx, name, server)
	if session != nil {
		s[name] = session
	}
	return session, err
}

// close ends the sessions, and returns what their servers logged.
func (s sessions) close() (log string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		s[name].Close()
		log += s[name].Log()
	}
	return log
}

// linger is how long sessions wait for an effect that never comes, as when the
// run is put on hold. It outlasts a save that must wait for the request quota.
const linger = 2 * time.Minute

// Lobby keeps a step's sessions between two effects that follow each other at once,
// since a server may remember one call for the next. Its zero value is ready for use.
type Lobby struct {
	mu      sync.Mutex
	waiting map[attempt]*stay
}

type attempt struct {
	run, step string
	started   int64
}

func attemptOf(e run.Effect) attempt { return attempt{e.Run, e.Step, e.Started.UnixNano()} }

type stay struct {
	sessions
	timer *time.Timer
}

// take returns what the effect before e has left.
func (l *Lobby) take(e run.Effect) sessions {
	taken := sessions{}
	for _, s := range l.remove(func(a attempt, _ *stay) bool { return a == attemptOf(e) }) {
		maps.Copy(taken, s)
	}
	return taken
}

// leave keeps the sessions for the effect after e.
func (l *Lobby) leave(e run.Effect, s sessions) {
	if len(s) == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == nil {
		l.waiting = map[attempt]*stay{}
	}
	this := &stay{sessions: s}
	this.timer = time.AfterFunc(linger, func() { l.close(func(_ attempt, other *stay) bool { return other == this }) })
	l.waiting[attemptOf(e)] = this
}

// Forget ends the sessions of one run.
func (l *Lobby) Forget(runID string) {
	l.close(func(a attempt, _ *stay) bool { return a.run == runID })
}

// Close ends all sessions.
func (l *Lobby) Close() { l.close(func(attempt, *stay) bool { return true }) }

func (l *Lobby) close(which func(attempt, *stay) bool) {
	for _, s := range l.remove(which) {
		s.close()
	}
}

func (l *Lobby) remove(which func(attempt, *stay) bool) (removed []sessions) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for a, s := range l.waiting {
		if which(a, s) {
			s.timer.Stop()
			delete(l.waiting, a)
			removed = append(removed, s.sessions)
		}
	}
	return removed
}
