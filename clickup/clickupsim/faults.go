package clickupsim

import (
	"cmp"
	"math/rand/v2"
	"time"

	"docket/internal/simnet"
)

// Fault is what goes wrong with one request. The zero value is nothing.
type Fault string

// The faults of a request.
const (
	LostRequest        Fault = "lost request"         // the connection breaks before it arrives
	LostReply          Fault = "lost reply"           // it is applied, and the connection breaks
	LateWrite          Fault = "late write"           // the connection breaks, and it is applied later
	Throttled          Fault = "throttled"            // a 429, whatever the count
	ServerError        Fault = "server error"         // a 5xx in HTML; not applied
	ServerErrorApplied Fault = "server error applied" // the same, but applied
	Timeout            Fault = "timeout"              // a 504 after a minute; not applied
	TimeoutApplied     Fault = "timeout applied"      // the same, but applied at once
	Intercepted        Fault = "intercepted"          // a gateway's page, with a 403 or [Faults.Gateway]; not applied
)

// gatewayPatience is how long a 504 takes.
const gatewayPatience = time.Minute

// Faults make ClickUp unreliable. Whether one strikes depends only on the seed,
// the connection's label, the request's method and path, and how many such
// requests came before.
type Faults struct {
	// The chance of each, per request, from 0 to 1.
	LostRequest, LostReply, LateWrite, Throttled, ServerError, Timeout float64

	LateBy  time.Duration // a late write lands up to this much later; 10 s if zero
	Outage  bool          // every request gets a 503
	Gateway int           // if set, every request gets a gateway's page with this status

	// No lag may exceed an hour. They do not add up: a comment is listed after
	// StaleReads or [Switches.CommentLag], whichever is longer.
	StaleReads time.Duration // a task and its comments read as of up to this long ago, varying by request
	IndexLag   time.Duration // queries show each task as of up to this long ago, varying by task

	SlowQuery   time.Duration // the team query takes up to this long
	PageDrift   float64       // the chance that a task on a page is updated just after it is sent, if more follow
	SharedQuota int           // requests a minute that someone else makes with each token

	// Choose, if set, is asked first about every request, and may call the Sim.
	// If it names no fault, chance decides.
	Choose func(Request) Fault
}

// DrawFaults returns a mix of faults, each present half of the time, under which
// a write lands and every read shows it within settle.
func DrawFaults(r *rand.Rand, settle time.Duration) Faults {
	toss := func() bool { return r.IntN(2) == 0 }
	chance := func(limit float64) float64 { return when(toss(), r.Float64()*limit) }
	return Faults{
		LostRequest: chance(0.05), LostReply: chance(0.05), LateWrite: chance(0.05),
		Throttled: chance(0.01), ServerError: chance(0.05), Timeout: chance(0.005),
		LateBy:     settle * 2 / 5,
		StaleReads: when(toss(), settle*2/5), IndexLag: when(toss(), settle*2/5),
		SlowQuery: when(toss(), 14*time.Second), PageDrift: chance(1), SharedQuota: when(toss(), r.IntN(40)),
	}
}

// Once makes the next requests of that kind suffer these faults, one each.
func (s *Sim) Once(op Op, faults ...Fault) {
	s.locked(func() { s.fate.Script(op, faults) })
}

// faultFor decides the fate of a request that Choose has left alone.
func (s *Sim) faultFor(x *exchange) Fault {
	f := s.faults
	always := cmp.Or(when(f.Outage, ServerError), when(f.Gateway != 0, Intercepted))
	applied := when(x.Write() && s.switches.FailedWritesApply, 0.5)
	return s.fate.Decide(x.Op, always, x.dice, []simnet.Odds[Fault]{
		{Fault: LostRequest, Chance: f.LostRequest},
		{Fault: LostReply, Chance: f.LostReply},
		{Fault: LateWrite, Chance: when(x.Write(), f.LateWrite)},
		{Fault: Throttled, Chance: f.Throttled},
		{Fault: ServerError, Chance: f.ServerError * (1 - applied)},
		{Fault: ServerErrorApplied, Chance: f.ServerError * applied},
		{Fault: Timeout, Chance: f.Timeout * (1 - applied)},
		{Fault: TimeoutApplied, Chance: f.Timeout * applied},
	})
}
