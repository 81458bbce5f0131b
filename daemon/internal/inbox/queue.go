package inbox

import (
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/worker"
)

// queue holds back the mail that makes a worker read. A ticket waits here and not
// in the request scheduler, where its worker would be deaf to its steps' results.
type queue struct {
	waiters map[string]*waiter // by ticket

	steering line // open runs, and a change that is not ours: perhaps a !cancel
	echoes   line // runs at work, and our own write, which may hide a !cancel
	checking line // open runs, and no sign of a person
	intake   line // no open run; only a few at a time, so that runs finish before more start

	limit func() int // requests a minute
	free  func() int // slots for steps
	serve func(*waiter, *turn)
}

func newQueue(limit, free func() int, serve func(*waiter, *turn)) *queue {
	return &queue{
		waiters: map[string]*waiter{}, limit: limit, free: free, serve: serve,

		steering: line{class: clickup.Answer, room: 8, turns: map[*turn]bool{}},
		echoes:   line{class: clickup.Recheck, room: 4, turns: map[*turn]bool{}},
		checking: line{class: clickup.Read, room: 2, turns: map[*turn]bool{}},
		intake:   line{class: clickup.Intake, room: 2, turns: map[*turn]bool{}},
	}
}

// join puts a ticket in line with some mail that came after a walk. Changed is as for
// [line.join].
func (q *queue) join(ticket string, m worker.Mail, walked time.Time, open bool, changed time.Time) {
	l := &q.intake
	switch {
	case open && changed.IsZero():
		l = &q.checking
	case open:
		l = &q.steering
	}
	l.join(q.hold(ticket, m, walked), changed)
	q.call(l)
}

// hold keeps mail for a ticket's next turn, and puts the ticket in no line.
func (q *queue) hold(ticket string, m worker.Mail, walked time.Time) *waiter {
	if q.waiters[ticket] == nil {
		q.waiters[ticket] = &waiter{ticket: ticket, owed: walked}
	}
	q.waiters[ticket].mail.Add(m)
	return q.waiters[ticket]
}

// release puts a ticket whose echo has been held in line, unless it has had a turn since.
func (q *queue) release(w *waiter, open bool) {
	l := &q.intake
	if open {
		l = &q.echoes
	}
	if !w.served {
		l.join(w, time.Time{})
		q.call(l)
	}
}

// call hands out the turns that a line has room for.
func (q *queue) call(l *line) {
	for room := q.room(l); len(l.turns) < room; {
		w := l.next()
		if w == nil {
			return
		}
		t := &turn{l, l.class}
		if l == &q.steering && !l.empty() {
			t.class = clickup.Read // a crowd does not go before records
		}
		l.turns[t] = true
		delete(q.waiters, w.ticket)
		q.serve(w, t)
		w.mail = worker.Mail{} // other lines may still hold w
	}
}

// room returns how many turns a line may have at once. A larger quota makes more room,
// for new work only as far as slots are free: to queue a run costs requests too.
func (q *queue) room(l *line) int {
	more := q.limit() / 250
	if l == &q.intake {
		more = min(more, q.free())
	}
	return l.room + more
}

// end lets the next tickets be read.
func (q *queue) end(turns []*turn) {
	for _, t := range turns {
		delete(t.line.turns, t)
		q.call(t.line)
	}
}

// endEchoes ends those turns that are for an echo, whose ticket has been read without them,
// and returns the others. They would only hurry the next write, and so cause the next echo.
func (q *queue) endEchoes(turns []*turn) []*turn {
	return slices.DeleteFunc(turns, func(t *turn) bool {
		delete(q.echoes.turns, t)
		return t.line == &q.echoes
	})
}

// endAll ends every turn, so that tickets on which ClickUp hangs do not hold up the others.
func (q *queue) endAll() {
	for _, l := range []*line{&q.steering, &q.echoes, &q.checking, &q.intake} {
		clear(l.turns)
		q.call(l)
	}
}
