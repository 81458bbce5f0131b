package run

import (
	"fmt"
	"math"
	"strings"
)

// Money is millionths of a US dollar.
type Money int64

// Dollars converts an amount from a file.
func Dollars(usd float64) Money { return Money(math.Round(usd * 1e6)) }

// USD is the reverse of [Dollars].
func (m Money) USD() float64 { return float64(m) / float64(Dollars(1)) }

// String returns cents, or more places for less than one: $1.50, $0.0004.
func (m Money) String() string {
	if m == 0 || m >= 10_000 {
		return fmt.Sprintf("$%.2f", float64(m)/1e6)
	}
	return strings.TrimRight(fmt.Sprintf("$%.6f", float64(m)/1e6), "0")
}

// Usage is an amount of what models and tools use up.
type Usage struct {
	Calls     int   `json:"calls,omitempty"` // of models and tools, which count as steps
	ToolCalls int   `json:"toolCalls,omitempty"`
	Tokens    int   `json:"tokens,omitempty"` // read and written
	Cost      Money `json:"cost,omitempty"`
}

// Plus returns the sum.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Calls + v.Calls, u.ToolCalls + v.ToolCalls, u.Tokens + v.Tokens, u.Cost + v.Cost}
}

// Minus returns what is left of u without v, which is never below zero.
func (u Usage) Minus(v Usage) Usage {
	return Usage{u.Calls - v.Calls, u.ToolCalls - v.ToolCalls, u.Tokens - v.Tokens, u.Cost - v.Cost}.AtLeast(Usage{})
}

// AtLeast returns the greater of each amount.
func (u Usage) AtLeast(v Usage) Usage {
	return Usage{max(u.Calls, v.Calls), max(u.ToolCalls, v.ToolCalls), max(u.Tokens, v.Tokens), max(u.Cost, v.Cost)}
}

// AtMost returns the lesser of each amount.
func (u Usage) AtMost(v Usage) Usage {
	return Usage{min(u.Calls, v.Calls), min(u.ToolCalls, v.ToolCalls), min(u.Tokens, v.Tokens), min(u.Cost, v.Cost)}
}

// Within reports whether no amount is above that of limit.
func (u Usage) Within(limit Usage) bool { return u.AtMost(limit) == u }

// Claim is what an effect asks of the budgets before it starts.
type Claim struct {
	Least Usage `json:"least,omitzero"` // without this it cannot start
	Need  Usage `json:"need,omitzero"`  // the worst case of its next call
	Want  Usage `json:"want,omitzero"`  // what would let it go on for a while
}

// Share returns what to reserve of what is left. Beyond its need a claim gets at
// most half, since other steps draw on the same budget and a crash forfeits it.
func (c Claim) Share(left Usage) Usage {
	half := Usage{left.Calls / 2, left.ToolCalls / 2, left.Tokens / 2, left.Cost / 2}
	return c.Want.AtMost(half).AtLeast(c.Need).AtLeast(c.Least).AtMost(left)
}

// A Purse is a budget that all runs share. Like a [Gate], it never blocks.
type Purse interface {
	// Draw reserves a share for the effect with the given key, or says why it must
	// wait. The host settles the reservation when the effect ends.
	Draw(key string, c Claim) (reserved Usage, held string)
}
