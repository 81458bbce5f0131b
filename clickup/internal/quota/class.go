package quota

import (
	"cmp"
	"context"
	"slices"
)

// Class is the urgency of a request.
type Class int

// The classes. Their numbers are fixed, so use [Class.Compare] to order them.
const (
	Lease Class = iota
	Answer
	Write
	Read
	Poll
	Intake
	Sweep
	Scan
	Recheck
	classes
)

// order has the classes, most urgent first.
var order = []Class{Lease, Answer, Recheck, Write, Read, Poll, Intake, Sweep, Scan}

// Compare returns -1 if c is more urgent than o, +1 if it is less so, and otherwise 0.
func (c Class) Compare(o Class) int { return cmp.Compare(c.rank(), o.rank()) }

func (c Class) rank() int { return slices.Index(order, c.known()) }

// known returns the class that a number stands for, whatever its size.
func (c Class) known() Class {
	if c >= classes {
		return Scan
	}
	return max(c, Lease)
}

// String returns the class's name, which is a label of a metric.
func (c Class) String() string { return c.rule().name }

// rule is what a class leaves to others, and how long it lets them go first.
type rule struct {
	name string
	margin
	patience int // grants to higher classes
}

func (c Class) rule() rule {
	return [classes]rule{
		Lease:   {name: "lease"},
		Answer:  {"answer", margin{2, 0}, 4}, // enough to renew a lease
		Recheck: {"recheck", margin{4, headStart}, 4},
		Write:   {"write", margin{4, headStart}, 4},
		Read:    {"read", margin{4, headStart}, 4},
		Poll:    {"poll", margin{4, headStart}, 6},
		Intake:  {"intake", margin{5, headStart / 2}, 15},
		Sweep:   {"sweep", margin{30, headStart}, 30},
		Scan:    {"scan", margin{40, headStart}, 40},
	}[c.known()]
}

// hurryKey leads to a context that ends when requests are hurried to that class.
type hurryKey Class

// WithHurry returns a context whose requests go at least as a class does once hurry has been
// called, also those that are waiting by then. A context can have one hurry for each class.
func WithHurry(ctx context.Context, class Class) (_ context.Context, hurry func()) {
	hurried, hurry := context.WithCancel(context.Background())
	return context.WithValue(ctx, hurryKey(class), hurried), hurry
}

// OnHurry has f called once ctx is hurried to a class, unless stop is called first.
func OnHurry(ctx context.Context, class Class, f func()) (stop func() bool) {
	if hurried, ok := ctx.Value(hurryKey(class)).(context.Context); ok {
		return context.AfterFunc(hurried, f)
	}
	return func() bool { return false }
}
