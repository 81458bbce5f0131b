// Package teamssim simulates one tenant of Microsoft Teams behind Graph's own
// wire format, and the sign-in before it.
//
// It follows what is documented, recorded and reported of the real service, and
// shares no code with the client. Each behaviour that nobody knows for sure is
// one of the [Switches], and [Faults] makes it unreliable in seeded ways.
//
// Programs speak HTTP to a [Sim], over loopback ([Sim.Listen]) or in memory
// ([Sim.Connect], which works in a synctest bubble). A [Person] does what people
// do in the Teams app, unhindered by faults and limits. An observer reads the
// true state ([Sim.Messages]) and the log ([Sim.Requests]).
//
//	sim := teamssim.New(teamssim.Options{})
//	ana := sim.AddUser(teamssim.User{Name: "Ana", Email: "ana@example.com"})
//	ops := sim.AddChat("Ops", ana)
//	ana.Say(ops, "!release api")
//	os.WriteFile("teams-token.json", ana.TokenFile(), 0o600)
package teamssim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"docket/internal/simnet"
)

// The one tenant, and the one app that is registered in it.
const (
	Tenant   = "7e4a4700-0000-4000-8000-000000000001"
	ClientID = "c11e4700-0000-4000-8000-000000000001"
)

// Options configure a [Sim]. The zero value is a reliable, friendly Teams.
type Options struct {
	Offset   time.Duration // how far Graph's clock is ahead of the local one
	Seed     uint64        // decides every fault
	Switches Switches
	Faults   Faults
	NoLog    bool // keep no requests, for long runs
}

// Switches decide what is unknown or disputed about Graph. The zero value is
// the answer that is easiest on a client.
type Switches struct {
	// Listing.
	Lag                time.Duration // until a new message is listed
	ShortPages         bool          // a page holds fewer rows than were asked for, last or not
	RepeatRows         bool          // a page begins with the last row of the one before
	RepeatLinks        bool          // the last of several pages links to itself
	ThreadsByAge       bool          // a channel is ordered by when its threads began, not by activity
	SilentReplies      bool          // a reply does not change its root
	RepliesOldestFirst bool
	FewExpanded        bool // $expand gives a thread's newest two replies, and a link to the rest

	// Messages.
	StripHTML         bool // only paragraphs, breaks, mentions and attachments survive a post
	SplitMentions     bool // a name comes back as a tag for each word
	EscapedMentions   bool // mentionText must match the tag's HTML, not its text
	SilentSelfMention bool // mentioning oneself notifies nobody
	SmallPosts        bool // the limit is 28 KB, not 100 KB

	// The rest.
	NoRetryAfter    bool // a 429 has no Retry-After; otherwise that is fractional
	SingleUseTokens bool // a refresh token dies once its successor has been used

	// A tenant's settings. They are known, so [Unfriendliest] and [DrawSwitches] leave them off.
	BlockDeviceCode bool
	NoConsent       bool
	NoPublicFlows   bool
}

// Unfriendliest returns the hardest answer to every open question.
func Unfriendliest() Switches { return chooseSwitches(func() bool { return true }) }

// DrawSwitches answers each open question by the toss of a coin.
func DrawSwitches(r *rand.Rand) Switches {
	return chooseSwitches(func() bool { return r.IntN(2) == 0 })
}

func chooseSwitches(hard func() bool) Switches {
	sw := Switches{
		ShortPages: hard(), RepeatRows: hard(), RepeatLinks: hard(), ThreadsByAge: hard(), SilentReplies: hard(),
		RepliesOldestFirst: hard(), FewExpanded: hard(),
		StripHTML: hard(), SplitMentions: hard(), EscapedMentions: hard(), SilentSelfMention: hard(), SmallPosts: hard(),
		NoRetryAfter: hard(), SingleUseTokens: hard(),
	}
	if hard() {
		sw.Lag = 8 * time.Second
	}
	return sw
}

// Sim is a tenant. It is safe for concurrent use, and runs no goroutine of its own.
type Sim struct {
	offset time.Duration
	noLog  bool

	mu       sync.Mutex
	switches Switches
	faults   Faults
	fate     *simnet.Fate[Op, Fault]
	serial   int
	requests []*Request
	reads    []time.Time // those of the last second

	users         map[string]User
	conversations []*conversation
	entra         entra
}

// New returns a tenant with nobody in it.
func New(o Options) *Sim {
	return &Sim{
		offset: o.Offset, noLog: o.NoLog, switches: o.Switches, faults: o.Faults,
		fate: simnet.NewFate[Op, Fault](o.Seed), users: map[string]User{},
		entra: entra{grants: map[string]*grant{}},
	}
}

// Now returns the time on Graph's clock, which all dates in the state and the log are on.
func (s *Sim) Now() time.Time { return time.Now().Add(s.offset).UTC() }

// SetSwitches replaces the switches.
func (s *Sim) SetSwitches(sw Switches) { s.locked(func() { s.switches = sw }) }

// SetFaults replaces the faults. A write that is already late still lands.
func (s *Sim) SetFaults(f Faults) { s.locked(func() { s.faults = f }) }

func (s *Sim) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Sim) next() int {
	s.serial++
	return s.serial
}

func (s *Sim) uuid() string { return fmt.Sprintf("00000000-0000-4000-8000-%012x", s.next()) }

// User is an account.
type User struct {
	ID, Name, Email string // an empty ID is chosen
	HideEmail       bool   // lists of members lack it
	External        bool   // it belongs to another tenant
}

// AddUser adds an account, and returns the person who has it.
func (s *Sim) AddUser(u User) Person {
	s.locked(func() {
		if u.ID == "" {
			u.ID = s.uuid()
		}
		s.users[u.ID] = u
	})
	return Person{u, s}
}

// Conversation names a chat, or with a Team a channel.
type Conversation struct{ Team, ID string }

type conversation struct {
	Conversation
	topic     string
	members   []string
	created   time.Time
	messages  []*Message // in the order of writing, replies included
	forbidden bool
	served    time.Time // when it last took a request
}

// AddChat adds a chat. Without a topic and with two members it is one-on-one.
func (s *Sim) AddChat(topic string, members ...Person) Conversation {
	return s.add(topic, members, func() Conversation { return Conversation{ID: fmt.Sprintf("19:%032x@thread.v2", s.next())} })
}

// AddChannel adds a team with one channel.
func (s *Sim) AddChannel(name string, members ...Person) Conversation {
	return s.add(name, members, func() Conversation {
		return Conversation{s.uuid(), fmt.Sprintf("19:%032x@thread.tacv2", s.next())}
	})
}

func (s *Sim) add(topic string, members []Person, name func() Conversation) Conversation {
	c := &conversation{topic: topic, created: s.Now()}
	for _, p := range members {
		c.members = append(c.members, p.ID)
	}
	s.locked(func() { c.Conversation, s.conversations = name(), append(s.conversations, c) })
	return c.Conversation
}

// Forbid makes Graph answer 403 about a conversation, or stop doing so.
func (s *Sim) Forbid(in Conversation, on bool) { s.locked(func() { s.find(in).forbidden = on }) }

func (s *Sim) find(in Conversation) *conversation {
	if i := slices.IndexFunc(s.conversations, func(c *conversation) bool { return c.Conversation == in }); i >= 0 {
		return s.conversations[i]
	}
	return nil
}
