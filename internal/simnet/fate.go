package simnet

import (
	"hash/fnv"
	"math/rand/v2"
	"net/http"
)

// Fate decides which requests suffer which Fault. Op is a kind of request. The
// simulator's lock guards it.
type Fate[Op comparable, Fault ~string] struct {
	seed     uint64
	attempts map[string]uint64 // how often each request has been made
	scripted map[Op][]Fault
}

// NewFate returns the fate that belongs to a seed.
func NewFate[Op comparable, Fault ~string](seed uint64) *Fate[Op, Fault] {
	return &Fate[Op, Fault]{seed, map[string]uint64{}, map[Op][]Fault{}}
}

// Hash returns a number that stands for key in every run.
func Hash(key string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(key))
	return h.Sum64()
}

// Dice returns the random numbers for the nth occurrence of key. They do not
// depend on what else has happened, and so not on how goroutines were scheduled.
func (f *Fate[Op, Fault]) Dice(key string, n uint64) *rand.Rand {
	return rand.New(rand.NewPCG(Hash(key)+n*0x9e3779b97f4a7c15, f.seed))
}

// DiceFor counts a request on the connection with that label, and returns its dice.
func (f *Fate[Op, Fault]) DiceFor(label string, r *http.Request) *rand.Rand {
	key := label + " " + r.Method + " " + r.URL.Path
	f.attempts[key]++
	return f.Dice(key, f.attempts[key])
}

// Script makes the next requests of a kind suffer these faults, one each.
func (f *Fate[Op, Fault]) Script(op Op, faults []Fault) {
	f.scripted[op] = append(f.scripted[op], faults...)
}

// Odds is the chance of one fault, from 0 to 1.
type Odds[Fault ~string] struct {
	Fault  Fault
	Chance float64
}

// Decide returns the fault of a request, or "". The script goes first, then outage,
// a fault that every request has if it is set, and then the dice.
func (f *Fate[Op, Fault]) Decide(op Op, outage Fault, dice *rand.Rand, odds []Odds[Fault]) Fault {
	if next := f.scripted[op]; len(next) > 0 {
		f.scripted[op] = next[1:]
		return next[0]
	}
	if outage != "" {
		return outage
	}
	roll := dice.Float64()
	for _, o := range odds {
		roll -= o.Chance
		if roll < 0 {
			return o.Fault
		}
	}
	return ""
}
