package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"docket/internal/lazy"
	"docket/internal/text"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// The requests that docket makes.
const (
	discover   = "server/discover"
	initialize = "initialize"
	listTools  = "tools/list"
	callTool   = "tools/call"
)

// message is JSON-RPC, with room for every shape.
type message struct {
	Version run.JSON `json:"jsonrpc,omitempty"`
	ID      run.JSON `json:"id,omitempty"`
	Method  string   `json:"method,omitempty"`
	Params  run.JSON `json:"params,omitempty"`
	Result  run.JSON `json:"result,omitempty"`
	Error   run.JSON `json:"error,omitempty"`
}

// parseMessage tells a message from a line of a log in JSON. A reply that does
// not say "jsonrpc" counts if it has an id and nothing foreign.
func parseMessage(data []byte) (m message, ok bool) {
	if json.Unmarshal(data, &m) != nil {
		return m, false
	}
	if m.Version != nil {
		return m, true
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	return m, m.ID != nil && (m.Result != nil || m.Error != nil) && strict.Decode(&m) == nil
}

// number returns the message's id, which may have come back as text. The SDK counts from 1.
func (m message) number() int {
	n, _ := strconv.ParseFloat(strings.Trim(string(m.ID), `"`), 64)
	return int(n)
}

func (m message) encode() []byte {
	m.Version = run.JSON(`"2.0"`)
	return eval.Encode(m)
}

func absent(v run.JSON) bool { return len(v) == 0 || string(v) == "null" }

// reply is a server's answer to a request.
type reply struct {
	result  run.JSON
	refusal *refusal
	guessed bool // it named no request, and no other reply came
}

// refusal is an error in a reply.
type refusal struct {
	code int
	text string
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("it answered with error %d: %s", r.code, r.text), ": ")
}

// outright reports whether the server has turned the request down without working on it.
func (r *refusal) outright() bool {
	return slices.Contains([]int{
		jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams,
	}, r.code)
}

// refusal returns nil if the message has no error. An error's data often says
// which argument was wrong.
func (m message) refusal() *refusal {
	if absent(m.Error) {
		return nil
	}
	var e struct{ Code, Message, Data run.JSON }
	if json.Unmarshal(m.Error, &e) != nil || absent(e.Message) && absent(e.Data) && absent(e.Code) {
		return &refusal{text: words(m.Error)}
	}
	code, _ := strconv.Atoi(words(e.Code))
	said := words(e.Message)
	if data := words(e.Data); !strings.Contains(said, data) {
		said = strings.TrimSpace(said + " " + data)
	}
	return &refusal{code, said}
}

// excerpt returns the start of something that a server said, on one line.
func excerpt(said []byte) string {
	return text.Head(text.OneLine(text.Bytes.Start(string(said), 2000)), 200)
}

// wire stands between the SDK and a server. Its zero value is ready for use.
type wire struct {
	mu      sync.Mutex
	latest  message // the last request
	last    message // the last reply
	open    bool    // it has no reply yet
	replies map[string]reply
	giveUp  context.CancelCauseFunc

	stray *message // a reply to no request that is open
	timer *time.Timer
}

// grace is how long a stray reply waits for the proper one. It may be all that a
// server has to say, or its answer to a notification.
const grace = 10 * time.Second

// await returns a context for the next requests, which ends when they can no longer
// get a reply, and says why.
func (w *wire) await(ctx context.Context) (_ context.Context, done func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ctx, giveUp := context.WithCancelCause(ctx)
	w.giveUp, w.replies = giveUp, map[string]reply{}
	return ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.closeRequest()
		giveUp(nil)
	}
}

func (w *wire) replyTo(method string) (reply, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	r, ok := w.replies[method]
	return r, ok
}

func (w *wire) closeRequest() {
	if w.timer != nil {
		w.timer.Stop()
	}
	w.open, w.stray, w.timer = false, nil, nil
}

// sent notes what goes to the server, and returns its number if it is a request, or else 0.
func (w *wire) sent(data []byte) int {
	m, _ := parseMessage(data)
	if m.Method == "" || m.ID == nil {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeRequest()
	w.latest, w.open = message{ID: m.ID, Method: m.Method}, true
	return m.number()
}

// heard takes a message from the server, and returns what the SDK is to get, if anything.
func (w *wire) heard(m message) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case m.Method != "" && m.Result == nil && absent(m.Error):
		echo := slices.Contains([]string{discover, initialize, listTools, callTool}, m.Method)
		if question := m.encode(); !absent(m.ID) && !echo && readable(question) {
			return question
		}
	case !w.open:
	case m.number() == w.latest.number():
		return w.accept(m)
	case w.stray == nil && w.couldBeMeant(m):
		id := w.latest.number()
		w.stray, w.timer = &m, time.AfterFunc(grace, func() { w.fail(id, nil) })
	}
	return nil
}

func readable(data []byte) bool {
	_, err := jsonrpc.DecodeMessage(data)
	return err == nil
}

var aboutNotification = lazy.Regexp(`(?i)notification|initialized`)

// couldBeMeant reports whether a reply with another id could be meant for the open request.
func (w *wire) couldBeMeant(m message) bool {
	if bytes.Equal(m.encode(), w.last.encode()) {
		return false // it was printed twice
	}
	if no := m.refusal(); no != nil {
		return no.code != jsonrpc.CodeMethodNotFound && !aboutNotification.MatchString(no.text)
	}
	return !absent(m.Result) && words(m.Result) != "{}"
}

// accept keeps the reply to the open request, and returns the SDK's share of it.
func (w *wire) accept(m message) []byte {
	w.closeRequest()
	r := reply{result: m.Result, refusal: m.refusal()}
	if r.result == nil && r.refusal == nil {
		w.giveUp(errors.New("its reply has neither a result nor an error"))
		return nil
	}
	w.replies[w.latest.Method], w.last = r, m
	share := message{ID: w.latest.ID, Result: r.result}
	switch {
	case r.refusal != nil:
		share.Result = nil
		share.Error = eval.Encode(jsonrpc.Error{Code: int64(r.refusal.code), Message: r.refusal.text})
	case w.latest.Method == callTool:
		share.Result = run.JSON(`{"content":[]}`)
	case w.latest.Method == initialize:
		var said struct{ ProtocolVersion string }
		_ = json.Unmarshal(r.result, &said) // tools are listed and called alike in all versions
		if !slices.Contains(sdk.SupportedProtocolVersions(), said.ProtocolVersion) {
			said.ProtocolVersion = oldest.version
		}
		share.Result = fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":{}}`, said.ProtocolVersion)
	}
	return share.encode()
}

// current stands for whichever request is open.
const current = -1

// fail ends the wait for the request with that number, if it is still open. A stray
// reply then says more than why, which may be nil only if there is one.
func (w *wire) fail(number int, why error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.open || number != current && number != w.latest.number() {
		return
	}
	if m := w.stray; m != nil && m.refusal() != nil {
		w.replies[w.latest.Method] = reply{refusal: m.refusal(), guessed: true}
	} else if m != nil {
		why = fmt.Errorf("it answered request %s with the id %s", w.latest.ID, cmp.Or(excerpt(m.ID), "null"))
	}
	w.closeRequest()
	w.giveUp(why)
}
