package statebus

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"docket/clickup"
	"docket/internal/text"
	"docket/statebus/internal/seal"
)

// A state comment is a heading, the start of the value, and a marker that has it exactly:
//
//	Saved state · wave · by rollout
//	2
//	docket:state:v1:<key>:<tickets>:<written>:<proof>:<value>:<sum>
//
// Either the heading or the marker makes it one, so an edit of the other is noticed.
const (
	stateHeading = "Saved state · "
	stateMarker  = "docket:state:"
	stateVersion = "v1"

	statePreview  = 300 // characters of the value that people are shown
	stateOverhead = 800 // characters of a comment that are not the marker's value
)

// MaxStateKey is the length of the longest key, in bytes.
const MaxStateKey = 100

// Why a state comment does not count.
var (
	errStateMalformed = errors.New("its marker is missing or malformed")
	errStateEdited    = errors.New("it was edited")
)

// State is a value that an agent outside docket keeps on a ticket. It is not signed, since
// agents have no key: its sum shows an edit, and no forgery.
type State struct {
	Key, Value string
	Tickets    []string  // the ids of its ticket, which a copy on a duplicate does not have
	Written    time.Time // to the millisecond
	Proof      string    // is its writer's to choose, in letters and digits
}

// MaxStateValue returns how many bytes of a value fit into a comment of so many characters.
func MaxStateValue(commentLimit int) int {
	return base64.StdEncoding.DecodedLen(commentLimit - stateOverhead)
}

// Comment returns the comment that holds s. The agent may be empty.
func (s State) Comment(agent string) (clickup.Body, error) {
	heading := stateHeading + s.Key
	if agent != "" {
		heading += " · by " + agent
	}
	body := clickup.Body{{Spans: []clickup.Span{{Text: heading, Bold: true}}}}
	if holdsMarker(heading) {
		return nil, errMarked
	}
	preview := text.UTF16.Head(text.OneLine(s.Value), statePreview)
	if preview != "" && !holdsMarker(heading+preview) {
		body = append(body, clickup.Line{Spans: []clickup.Span{{Text: preview, Code: true}}})
	}
	encode := base64.StdEncoding.EncodeToString
	fields := strings.Join([]string{
		stateVersion, encode([]byte(s.Key)), strings.Join(s.Tickets, ","),
		strconv.FormatInt(s.Written.UnixMilli(), 10), s.Proof, encode([]byte(s.Value)),
	}, ":")
	marker := clickup.Span{Text: stateMarker + fields + ":" + stateSum(body, fields)}
	return append(body, clickup.Line{Kind: clickup.CodeBlock, Spans: []clickup.Span{marker}}), nil
}

func holdsMarker(shown string) bool {
	_, sentinel := seal.Find(shown + stateMarker) // which follows it in the comment
	return sentinel || strings.Contains(seal.Compact(shown), stateMarker)
}

func stateSum(shown clickup.Body, fields string) string {
	sum := sha256.Sum256([]byte(fingerprint(shown.String()) + ":" + fields))
	return hex.EncodeToString(sum[:8])
}

// IsState reports whether a comment is, or was, an agent's state.
func IsState(body clickup.Body) bool { return headingKey(body) != "" || markerLine(body) >= 0 }

// headingKey returns the key in a comment's heading, or "" if it has none.
func headingKey(body clickup.Body) string {
	if len(body) == 0 || body[0].Kind == clickup.Quote {
		return ""
	}
	rest, ok := strings.CutPrefix(text.OneLine(body[0].String()), stateHeading)
	if !ok {
		return ""
	}
	key, _, _ := strings.Cut(rest, " ")
	return norm.NFC.String(key)
}

// markerLine returns the line on which the marker begins, or -1. A quote of one is only talk.
func markerLine(body clickup.Body) int {
	return slices.IndexFunc(body, func(l clickup.Line) bool {
		return l.Kind != clickup.Quote && strings.HasPrefix(seal.Compact(l.String()), stateMarker)
	})
}

// StateError is a state comment that does not count.
type StateError struct {
	Keys []string // those that it may have been for; none means any
	Err  error
}

func (e *StateError) Error() string { return e.Err.Error() }
func (e *StateError) Unwrap() error { return e.Err }

// ReadState returns the state in a comment of which [IsState] holds. Its error is a [*StateError].
func ReadState(body clickup.Body) (State, error) {
	damage := &StateError{Err: errStateMalformed}
	if key := headingKey(body); key != "" {
		damage.Keys = []string{key}
	}
	at := markerLine(body)
	if at < 0 {
		return State{}, damage
	}
	f := strings.Split(strings.TrimPrefix(seal.Compact(body[at:].String()), stateMarker), ":")
	if len(f) < 3 {
		return State{}, damage
	}
	key, err := base64.StdEncoding.DecodeString(f[1])
	if err == nil && len(key) > 0 && !slices.Contains(damage.Keys, string(key)) {
		damage.Keys = append(damage.Keys, text.Bytes.Start(string(key), MaxStateKey))
	}
	if f[0] != stateVersion {
		damage.Err = errors.New("its marker is malformed, or from a newer docket")
		return State{}, damage
	}
	if len(f) != 7 {
		return State{}, damage
	}
	written, timeErr := strconv.ParseInt(f[3], 10, 64)
	value, valueErr := base64.StdEncoding.DecodeString(f[5])
	if errors.Join(err, timeErr, valueErr) != nil {
		return State{}, damage
	}
	if f[6] != stateSum(body[:at], strings.Join(f[:6], ":")) {
		damage.Err = errStateEdited
		return State{}, damage
	}
	return State{
		Key: string(key), Value: string(value),
		Tickets: strings.Split(f[2], ","), Written: time.UnixMilli(written).UTC(), Proof: f[4],
	}, nil
}
