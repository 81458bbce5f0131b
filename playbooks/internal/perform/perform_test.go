package perform

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"docket/playbooks/run"
)

// service is healthy from a given time on, and until then fails or hangs.
type service struct {
	healthy time.Time
	hangs   bool
	calls   int
}

func (s *service) RoundTrip(r *http.Request) (*http.Response, error) {
	s.calls++
	switch {
	case !time.Now().Before(s.healthy):
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	case s.hangs:
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return &http.Response{StatusCode: http.StatusBadGateway, Body: http.NoBody}, nil
}

func TestWithinAndTimeout(t *testing.T) {
	const ok = `{"status":200,"headers":{},"body":""}`
	for _, c := range []struct {
		name, method    string
		hangs           bool
		downFor, stopAt time.Duration
		outcome         run.Outcome
		text            string
		took            time.Duration
	}{
		{"healthy at the last moment", "GET", false, 5 * time.Minute, time.Hour, run.Done, ok, 5 * time.Minute},
		{"never healthy", "GET", false, time.Hour, time.Hour, run.Errored, "502 Bad Gateway, still after trying for 5m", 5 * time.Minute},
		{"a try hangs", "GET", true, time.Second, time.Hour, run.Done, ok, 30*time.Second + policy.First},
		{"an uncertain try is the last", "POST", true, time.Second, time.Hour, run.Uncertain, "timed out after 30s", 30 * time.Second},
		{"stopped between tries", "GET", false, time.Hour, time.Minute, run.Uncertain, "stopped", time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				begun := time.Now()
				l := newLocal(t, Options{Transport: &service{healthy: begun.Add(c.downFor), hangs: c.hangs}})
				ctx, cancel := context.WithTimeout(t.Context(), c.stopAt)
				defer cancel()
				e := run.Effect{Timeout: 30 * time.Second, Within: 5 * time.Minute, HTTP: &run.Request{Method: c.method, URL: "http://service.test"}}
				expect(t, l.Do(ctx, e), c.outcome, c.text)
				if took := time.Since(begun); took != c.took {
					t.Errorf("it took %v, not %v", took, c.took)
				}
			})
		})
	}
}

func TestProbeSendsNoWritingRequest(t *testing.T) {
	s := new(service)
	e := run.Effect{HTTP: &run.Request{Method: "POST", URL: "http://service.test"}}
	expect(t, newLocal(t, Options{Transport: s}).Probe(t.Context(), e), run.Uncertain, "nobody knows")
	if s.calls > 0 {
		t.Error("the request was sent")
	}
}
