package web

import (
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"docket/playbooks/run"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// expect checks the outcome, and that the body's JSON or the error holds text.
// "hush" stands for a secret, which no error may show.
func expect(t *testing.T, got run.Result, outcome run.Outcome, text string) {
	t.Helper()
	var out struct{ Body json.RawMessage }
	_ = json.Unmarshal(got.Output, &out)
	matches := strings.Contains(got.Error, text)
	if outcome == run.Done {
		matches = string(out.Body) == text
	}
	if got.Outcome != outcome || !matches || strings.Contains(got.Error, "hush") {
		t.Errorf("want outcome %d with %s, got %d, body %.200s, error %q", outcome, text, got.Outcome, out.Body, got.Error)
	}
}

func TestRequestAndOutput(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header()["Date"], w.Header()["X-Many"] = nil, []string{"a", "b"}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, r.Method, " ", r.Host, " ", r.Header.Get("Idempotency-Key"), " ", string(body))
	})
	got := New(nil).Do(t.Context(), "k1", &run.Request{Method: "put", URL: url, Header: http.Header{"host": {"api"}}, Body: []byte("a<b")})
	const want = `{"status":201,"headers":{"content-length":"14","content-type":"text/plain; charset=utf-8","x-many":"a, b"},"body":"PUT api k1 a<b"}`
	if got.Outcome != run.Done || string(got.Output) != want {
		t.Errorf("got %s %s", got.Output, got.Error)
	}
}

func TestReplies(t *testing.T) {
	for _, c := range []struct {
		status     int
		kind, body string
		expect     []int
		outcome    run.Outcome
		want       string
	}{
		{200, "application/problem+json", "\ufeff12345678901234567890\n", nil, run.Done, "12345678901234567890"},
		{200, "text/html", ` {"a": [1]}`, nil, run.Done, `{"a":[1]}`},
		{200, "text/plain", "1.10", nil, run.Done, `"1.10"`},
		{200, "application/json", "{\xff", nil, run.Done, "\"{\ufffd\""},
		{204, "", "", nil, run.Done, `""`},
		{404, "", "", []int{404}, run.Done, `""`},
		{200, "", "", []int{404}, run.Errored, "answered 200 OK"},
		{503, "", "busy", nil, run.Errored, "answered 503 Service Unavailable"},
		{200, "", strings.Repeat("x", 3*run.MaxOutput), nil, run.Errored, "ask for less"},
		{200, "", strings.Repeat("\x00", run.MaxOutput/2), nil, run.Errored, "ask for less"},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		expect(t, New(nil).Do(t.Context(), "k", &run.Request{URL: url + "/hush?hush", Expect: c.expect}), c.outcome, c.want)
	}
}

func TestRedirects(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s|%s|%s|%s", r.Method, r.Header.Get("Authorization")+r.Header.Get("X-Api-Key"), r.Referer(), body)
	}
	abroad := serve(t, echo)
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Query().Get("status")); err == nil {
			w.Header().Set("Location", r.URL.Query().Get("to"))
			w.WriteHeader(status)
			return
		}
		r.Header.Del("Referer")
		echo(w, r)
	})
	for _, c := range []struct {
		method, body, query string
		outcome             run.Outcome
		want                string
	}{
		{"GET", "", "302&to=/", run.Done, `"GET|ab||"`},
		{"GET", "", "302&to=" + abroad, run.Done, `"GET|||"`},
		{"POST", "data", "307&to=/", run.Done, `"POST|ab||data"`},
		{"POST", "data", "303&to=" + abroad, run.Done, `"GET|||"`},
		{"POST", "data", "307&to=" + abroad, run.Errored, "not safe to follow"},
		{"POST", "data", "301&to=/", run.Errored, "not safe to follow"},
		{"GET", "", "302&to=%23loop", run.Errored, "302"},
		{"GET", "", "302&to=http://[?hush", run.Errored, "Location"},
	} {
		r := &run.Request{Method: c.method, URL: home + "?status=" + c.query, Body: []byte(c.body), Header: http.Header{"Authorization": {"a"}, "X-Api-Key": {"b"}}}
		expect(t, New(nil).Do(t.Context(), "k", r), c.outcome, c.want)
	}
}

func TestLostReply(t *testing.T) {
	var posts atomic.Int32
	ctx, timeOut := context.WithCancelCause(t.Context())
	defer timeOut(nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		switch r.URL.Path {
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/cut":
			w.Header().Set("Content-Length", "100")
		case "/hang":
			timeOut(errors.New("timed out"))
			<-r.Context().Done()
		}
	})
	c := New(nil)
	for _, path := range []string{"/drop", "/cut"} {
		expect(t, c.Do(ctx, "k", &run.Request{URL: url}), run.Done, `""`) // a connection that could be reused
		expect(t, c.Do(ctx, "k", &run.Request{Method: "POST", URL: url + path + "?hush"}), run.Uncertain, "may have arrived")
		expect(t, c.Do(ctx, "k", &run.Request{URL: url + path + "?hush"}), run.Errored, "no complete reply")
	}
	expect(t, c.Do(ctx, "k", &run.Request{Method: "POST", URL: url + "/hang"}), run.Uncertain, "timed out")
	if posts.Load() != 3 {
		t.Errorf("3 POSTs arrived %d times", posts.Load())
	}
}

func TestNeverSent(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	for want, r := range map[string]run.Request{
		"refused":      {Method: "POST", URL: closed.URL + "/hush?hush"},
		"certificate":  {Method: "POST", URL: untrusted.URL},
		"must start":   {Method: "POST", URL: "file:///hush"},
		"stray %":      {Method: "POST", URL: closed.URL + "/%hush"},
		"HTTP method":  {Method: "PO ST", URL: closed.URL},
		"HTTP forbids": {Method: "POST", URL: closed.URL, Header: http.Header{"X-Title": {"hush\r\nX-Admin: 1"}}},
	} {
		expect(t, New(nil).Do(t.Context(), "k", &r), run.Errored, want)
	}
}

func compressed[W io.WriteCloser](newWriter func(io.Writer) W, text string) string {
	var out strings.Builder
	w := newWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestRepliesAreDecodedAsDeclared(t *testing.T) {
	late := strings.Repeat(" ", 2000) + "é"
	for _, c := range []struct{ kind, coding, body, want string }{
		{"text/plain; charset=ISO-8859-1", "", "caf\xe9", `"café"`},
		{`text/csv; Charset="windows-1252"`, "", "\x80 5", `"€ 5"`},
		{"text/plain; charset=Shift_JIS", "", "\x93\xfa\x96\x7b", `"日本"`},
		{"text/plain; charset=no-such", "", "café", `"café"`},
		{"text/plain; charset=latin1", "", "\ufeffcafé", `"café"`},
		{"application/json", "", "\xff\xfe[\x00\"\x00\xe9\x00\"\x00]\x00", `["é"]`},
		{"application/json; charset=utf-16le", "", "[\x001\x00]\x00", `[1]`},
		{"application/json; charset=iso-8859-1", "", "[\"caf\xe9\"]", `["café"]`},
		{"application/json; charset=iso-8859-1", "", `["café"]`, `["café"]`},
		{"text/html", "", "<meta charset=koi8-r>\xc4\xc1", `"<meta charset=koi8-r>да"`},
		{"text/html", "", late, `"` + late + `"`},
		{"text/xml", "", "<?xml encoding='latin1'?>\xe9", `"<?xml encoding='latin1'?>é"`},
		{"text/xml", "", "<?xml encoding='utf-16'?>é", `"<?xml encoding='utf-16'?>é"`},
		{"text/plain", "", "\x1b[32mpassed\x1b[0m", `"passed"`},
		{"application/json", "gzip", compressed(gzip.NewWriter, "[1]"), `[1]`},
		{"text/plain; charset=latin1", "deflate", compressed(zlib.NewWriter, "\xe9"), `"é"`},
		{"text/plain", "gzip", "", `""`},
	} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if offered := r.Header.Get("Accept-Encoding"); offered != "gzip, deflate" {
				t.Errorf("docket offers %s", offered)
			}
			w.Header().Set("Content-Type", c.kind)
			w.Header().Set("Content-Encoding", c.coding)
			w.Header().Set("X-Name", "Ren\xe9")
			fmt.Fprint(w, c.body)
		})
		header := http.Header{"Accept-Encoding": {"gzip, deflate, br, zstd;q=0.9"}}
		got := New(nil).Do(t.Context(), "k", &run.Request{URL: url, Header: header})
		expect(t, got, run.Done, c.want)
		if !strings.Contains(string(got.Output), `"x-name":"René"`) {
			t.Errorf("the output is %s", got.Output)
		}
	}
}

func TestCompressedReplyIsBounded(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "deflate")
		fmt.Fprint(w, compressed(zlib.NewWriter, strings.Repeat("x", 3*run.MaxOutput)))
	})
	expect(t, New(nil).Do(t.Context(), "k", &run.Request{URL: url}), run.Errored, "ask for less")
}
