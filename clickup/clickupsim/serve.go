package clickupsim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"docket/internal/simnet"
)

// maxBody is the largest request that the simulator reads.
const maxBody = 64 << 20

// exchange is a request on its way through the simulator. Its Request is the
// log's, and is guarded by the Sim's lock.
type exchange struct {
	*Request
	header   http.Header
	params   map[string]string
	query    url.Values
	body     []byte
	filesURL string
	dice     *rand.Rand

	// What the path names, once [Sim.locate] has found it.
	ticket  *ticket
	state   *Task // of the ticket, as old as the request's Age
	comment *comment
	list    *list
}

type response = simnet.Response

func (x *exchange) actor() actor { return actor{user: x.User, request: x.Request} }

func (x *exchange) decode(v any) error {
	if !strings.HasPrefix(x.header.Get("Content-Type"), "application/json") || json.Unmarshal(x.body, v) != nil {
		return invalid("Body is not the JSON that this endpoint takes")
	}
	return nil
}

// receive reads a request and logs it as sent.
func (s *Sim) receive(r *http.Request, l Link, filesURL string) (simnet.Exchange, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, cmp.Or[io.ReadCloser](r.Body, http.NoBody), maxBody))
	if err != nil {
		return simnet.Exchange{}, err
	}
	op, params := route(r.Method, r.URL.EscapedPath())
	x := &exchange{
		Request: &Request{Conn: l.Label, Op: op, Method: r.Method, URL: r.URL.RequestURI()},
		header:  r.Header.Clone(), params: params, query: r.URL.Query(), body: body, filesURL: filesURL,
	}
	x.Task, x.Comment = params["task"], params["comment"]
	if op != OpAttach {
		x.Body = string(body)
	}
	x.Leak = op == OpDownload && r.Header.Get("Authorization") != ""

	s.mu.Lock()
	defer s.mu.Unlock()
	x.dice = s.fate.DiceFor(l.Label, r)
	if c := s.comments[x.Comment]; c != nil {
		x.Task = c.latest().Task
	}
	s.log.sent++
	x.N, x.Sent = s.log.sent, s.moment()
	if !s.noLog {
		s.log.requests = append(s.log.requests, x.Request)
	}
	return simnet.Exchange{
		Handle: func() response { return s.serve(x) }, Now: s.Now,
		Told:  func(status int) { s.locked(func() { x.Told, x.Answered = status, s.moment() }) },
		There: l.Latency + upTo(x.dice, l.Jitter), Back: l.Latency + upTo(x.dice, l.Jitter),
	}, nil
}

// serve lets a request suffer its fault, if it has one, and handles what is left of it.
func (s *Sim) serve(x *exchange) response {
	s.mu.Lock()
	choose, request := s.faults.Choose, *x.Request
	s.mu.Unlock()
	var chosen Fault
	if choose != nil {
		chosen = choose(request)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if x.Fault = chosen; chosen == "" {
		x.Fault = s.faultFor(x)
	}
	if x.Fault == LostReply || x.Fault == ServerErrorApplied || x.Fault == TimeoutApplied {
		s.handle(x)
	}
	switch x.Fault {
	case LateWrite:
		late := upTo(x.dice, cmp.Or(s.faults.LateBy, 10*time.Second))
		time.AfterFunc(late, func() { s.locked(func() { s.handle(x) }) })
		return response{}
	case LostRequest, LostReply:
		return response{}
	case ServerError, ServerErrorApplied:
		statuses := []int{http.StatusServiceUnavailable, http.StatusBadGateway, http.StatusInternalServerError}
		return gatewayError(statuses[when(!s.faults.Outage, x.dice.IntN(len(statuses)))], 0)
	case Intercepted:
		return gatewayError(cmp.Or(s.faults.Gateway, http.StatusForbidden), 0)
	case Timeout, TimeoutApplied:
		return gatewayError(http.StatusGatewayTimeout, gatewayPatience)
	default:
		return s.handle(x)
	}
}

func gatewayError(status int, delay time.Duration) response {
	page := fmt.Sprintf("<html>\n<head><title>%[1]d %[2]s</title></head>\n<body><h1>%[1]d %[2]s</h1></body>\n</html>\n", status, http.StatusText(status))
	return response{Status: status, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(page), Delay: delay}
}

func plainText(status int, text string) response {
	return simnet.Reply(status, "text/plain", []byte(text))
}

// handle is ClickUp at work.
func (s *Sim) handle(x *exchange) response {
	x.Handled = s.moment()
	var r response
	switch x.Op {
	case "":
		r = plainText(http.StatusNotFound, "404 page not found\n")
	case OpDownload:
		r = s.download(x)
	default:
		r = s.call(x)
	}
	x.Status = r.Status
	return r
}

func (s *Sim) call(x *exchange) response {
	r := simnet.Reply(http.StatusOK, "application/json; charset=utf-8", nil)
	var value any
	err := s.admit(x, r.Header)
	if err == nil {
		err = s.locate(x)
	}
	if err == nil {
		value, err = endpoints[x.Op](s, x)
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		r.Status, x.Code = refused.status, refused.code
		value = object{"err": refused.message, "ECODE": refused.code}
		if x.Op == OpMove && refused != errRateLimit {
			value = object{"status": refused.status, "message": refused.message, "trace_id": x.N}
		}
	} else if x.Op == OpTeamTasks {
		r.Delay = upTo(x.dice, s.faults.SlowQuery)
	}
	if value == nil {
		r.Status = http.StatusNoContent
	} else if r.Body, err = json.Marshal(value); err != nil {
		return plainText(http.StatusInternalServerError, "clickupsim: "+err.Error())
	}
	return r
}

// admit checks the token and the rate limit.
func (s *Sim) admit(x *exchange, h http.Header) error {
	value, bearer := strings.CutPrefix(x.header.Get("Authorization"), "Bearer ")
	t := s.tokens[value]
	switch personal := strings.HasPrefix(value, "pk_"); {
	case bearer == personal, t == nil && bearer:
		return errOAuthToken
	case t == nil, s.byID[t.user].Role == Outsider:
		return errToken
	}
	x.User = t.user
	if !s.limit(t, x.Fault == Throttled, h) {
		return errRateLimit
	}
	return nil
}
