package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/internal/lazy"
	"docket/internal/retry"
	"docket/internal/text"
	"docket/playbooks/run"
)

// setback is a try that certainly cost nothing.
type setback struct {
	text    string
	said    string // the provider's own words, which text may shorten
	status  int
	passing bool
	after   time.Duration // how long the provider asks to wait
}

func (s *setback) Error() string { return s.text }

// aboutRequest reports whether the request could pass if it were written otherwise.
func (s *setback) aboutRequest() bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity}, s.status)
}

// retryDelay is where Gemini says how long to wait.
var retryDelay = lazy.Regexp(`"retryDelay":\s*"([\d.]+s)"`)

// turnedDown says what a status means, and whether to try again.
func turnedDown(host string, res *http.Response, body []byte) *setback {
	code := res.StatusCode
	said, kinds := complaint(body)
	if plain := bytes.TrimSpace(body); said == "" && !json.Valid(plain) && !bytes.HasPrefix(plain, []byte("<")) {
		said = oneLine(text.Bytes.Start(string(plain), 2000))
	}
	s := &setback{text: fmt.Sprintf("%s answered %d", host, code), said: said, status: code}
	if said = cmp.Or(said, http.StatusText(code)); said != "" {
		s.text += ": " + text.Head(said, 1000)
	}
	s.after, _ = retry.After(res.Header, time.Now())
	if delay := retryDelay().FindSubmatch(body); s.after == 0 && delay != nil {
		s.after, _ = time.ParseDuration(string(delay[1]))
	}
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		s.text += "; check the provider's apiKey in docket.yaml"
	case http.StatusNotFound:
		s.text += "; check the model's name, and the provider's url in docket.yaml"
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		s.passing = !slices.Contains(kinds, "insufficient_quota") // no wait pays a bill
	default:
		s.passing = code >= http.StatusInternalServerError
	}
	if should, err := strconv.ParseBool(res.Header.Get("X-Should-Retry")); err == nil {
		s.passing = should
	}
	return s
}

// complaint reads an error of any shape. It returns its words, and the types and
// codes that it names.
func complaint(v run.JSON) (said string, kinds []string) {
	var (
		plain string
		list  []run.JSON // Gemini's error is in one, and so are a validator's findings
		wire  struct {
			Error, Message, Detail, Msg, Type, Code run.JSON
			Loc                                     []run.JSON
			Metadata                                struct{ Raw run.JSON } // what OpenRouter was told
		}
		parts []string
	)
	switch {
	case json.Unmarshal(v, &plain) == nil:
		if strings.HasPrefix(plain, "{") || strings.HasPrefix(plain, "[{") {
			said, kinds = complaint(run.JSON(plain))
		}
		return cmp.Or(said, oneLine(plain)), kinds
	case json.Unmarshal(v, &list) != nil:
		_ = json.Unmarshal(v, &wire) // a field of another shape leaves the rest usable
		list = []run.JSON{wire.Error, wire.Message, wire.Detail, wire.Msg, wire.Metadata.Raw}
		kinds = []string{words(wire.Type), words(wire.Code)}
		if len(wire.Loc) > 0 {
			parts = append(parts, words(wire.Loc[len(wire.Loc)-1]))
		}
	}
	for _, item := range list {
		if absent(item) {
			continue
		}
		part, more := complaint(item)
		kinds = append(kinds, more...)
		if part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": "), kinds
}

func oneLine(s string) string { return strings.TrimSuffix(text.OneLine(s), ".") }
