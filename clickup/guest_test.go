package clickup_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"docket/clickup"
)

// roomy answers every request with most of the quota left, and notes when each came.
type roomy struct{ asked []time.Time }

func (r *roomy) RoundTrip(*http.Request) (*http.Response, error) {
	r.asked = append(r.asked, time.Now())
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"X-Ratelimit-Limit": {"100"}, "X-Ratelimit-Remaining": {"99"}},
		Body:       io.NopCloser(strings.NewReader(`{"user": {"id": 1}}`)),
	}, nil
}

func TestAGuestOnlyReadsAndTakesHalfOfTheQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(roomy)
		c := clickup.New(clickup.Options{URL: "http://127.0.0.1", Token: "pk_1", Transport: server, Guest: true})
		_, post := c.Post(t.Context(), "t1", clickup.Text("hello"))
		_, attach := c.Attach(t.Context(), "t1", "a.txt", []byte("a"))
		for _, err := range []error{post, attach, c.DeleteTask(t.Context(), "t1"), c.Edit(t.Context(), "1", clickup.Text("x"))} {
			if !errors.Is(err, clickup.ErrGuest) || clickup.Transient(err) || len(server.asked) > 0 {
				t.Fatalf("a write ended with %v after %d requests", err, len(server.asked))
			}
		}
		for range 160 {
			if _, err := c.Me(clickup.WithClass(t.Context(), clickup.Answer)); err != nil {
				t.Fatal(err)
			}
		}
		for i, at := range server.asked[50:] {
			if took := at.Sub(server.asked[i]); took < time.Minute || took > 65*time.Second {
				t.Fatalf("51 requests took %v", took)
			}
		}
	})
}
