package teamssim

import (
	"math/rand/v2"
	"net/http"
	"time"

	"docket/internal/simnet"
)

// Fault is what goes wrong with one request. The zero value is nothing.
type Fault string

// The faults of a request.
const (
	LostRequest Fault = "lost request" // the connection breaks before it arrives
	LostReply   Fault = "lost reply"   // it is applied, and the connection breaks
	LateWrite   Fault = "late write"   // the connection breaks, and it is applied within [LateBy]
	Throttled   Fault = "throttled"    // a 429, whatever the count
	ServerError Fault = "server error" // a 503 in HTML; not applied
)

// LateBy is how late a late write can be.
const LateBy = 10 * time.Second

// Faults make Teams unreliable. Whether one strikes depends only on the seed,
// the connection's label, the request's method and path, and how many such
// requests came before.
type Faults struct {
	// The chance of each, per request, from 0 to 1.
	LostRequest, LostReply, LateWrite, Throttled, ServerError float64

	Outage bool // every request gets a 503

	// Choose, if set, is asked first about every request, and may call the Sim.
	// If it names no fault, chance decides.
	Choose func(Request) Fault
}

// DrawFaults returns a mix of faults, each present half of the time.
func DrawFaults(r *rand.Rand) Faults {
	chance := func() float64 { return float64(r.IntN(2)) * r.Float64() * 0.1 }
	return Faults{LostRequest: chance(), LostReply: chance(), LateWrite: chance(), Throttled: chance(), ServerError: chance()}
}

// Once makes the next requests of that kind suffer these faults, one each.
func (s *Sim) Once(op Op, faults ...Fault) {
	s.locked(func() { s.fate.Script(op, faults) })
}

// faultFor decides the fate of a request that Choose has left alone.
func (s *Sim) faultFor(x *exchange) Fault {
	f, outage := s.faults, Fault("")
	if f.Outage {
		outage = ServerError
	}
	if x.Method == http.MethodGet {
		f.LateWrite = 0
	}
	return s.fate.Decide(x.Op, outage, x.dice, []simnet.Odds[Fault]{
		{Fault: LostRequest, Chance: f.LostRequest},
		{Fault: LostReply, Chance: f.LostReply},
		{Fault: LateWrite, Chance: f.LateWrite},
		{Fault: Throttled, Chance: f.Throttled},
		{Fault: ServerError, Chance: f.ServerError},
	})
}
