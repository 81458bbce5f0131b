package clickup_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"docket/clickup"
	"docket/clickup/clickupsim"
)

// kinds returns what a caller can tell from err.
func kinds(err error) string {
	var found []string
	for _, k := range []struct {
		name string
		is   bool
	}{
		{"ok", err == nil}, {"token", errors.Is(err, clickup.ErrToken)}, {"not found", errors.Is(err, clickup.ErrNotFound)},
		{"status", errors.Is(err, clickup.ErrStatus)}, {"too large", errors.Is(err, clickup.ErrTooLarge)}, {"transient", clickup.Transient(err)},
	} {
		if k.is {
			found = append(found, k.name)
		}
	}
	return strings.Join(found, ", ")
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		status           int
		body, kind, says string
	}{
		{401, `{"err":"Token invalid","ECODE":"OAUTH_025"}`, "token", "GET /v2/task/86a/comment: ClickUp answered 401 OAUTH_025: Token invalid"},
		{401, `{"err":"Team not authorized","ECODE":"OAUTH_027"}`, "not found", "OAUTH_027"},
		{404, `{"status":404,"message":"Task not found","trace_id":1}`, "not found", "404: Task not found"},
		{400, `{"err":"Status does not exist","ECODE":"ITEM_114"}`, "status", "ITEM_114"},
		{500, `{"err":"Internal server error","ECODE":"ITEMV2_003"}`, "", "ITEMV2_003"},
		{500, `{"err":{"deep":true}}`, "transient", "Internal Server Error"},
		{502, `<html><body>Oh no</body></html>`, "transient", "502: Bad Gateway"},
		{404, "404 page not found\n", "transient", "404: 404 page not found"}, // a wrong URL does not mean that the task is gone
		{401, `<html>Sign in to the proxy</html>`, "transient", "Unauthorized"},
		{301, ``, "transient", "check ClickUp's URL"},
		{400, `<html>Bad Request</html>`, "transient", "400: Bad Request"},
		{401, `{"message":"Unauthorized"}`, "transient", "401: Unauthorized"},
		{404, `{"status":404,"message":"no Route matched"}`, "transient", "404: no Route matched"},
		{413, `<html>Too large</html>`, "transient", "413"}, // this request is small
		{200, `<html>Welcome to the hotel's network</html>`, "transient", "no JSON"},
		{200, `{"comments":[{"id":"1"`, "transient", "no JSON"},
		{200, `{}`, "transient", "no comments"}, // not the same as a task without any
		{200, `{"comments":"` + strings.Repeat("a", clickup.MaxReply) + `"}`, "too large", "over 33554432 bytes"},
	} {
		_, _, err := answering(c.status, c.body).Comments(t.Context(), "86a", clickup.Cursor{})
		if kinds(err) != c.kind || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%d %.50s: got %q (%s), want %q (%s)", c.status, c.body, err, kinds(err), c.says, c.kind)
		}
	}
}

func TestAWriteCountsOnlyWithAReplyThatConfirmsIt(t *testing.T) {
	for _, body := range []string{``, `{}`, `null`, `{"id":1}`, `<html></html>`} {
		_, err := answering(200, body).Post(t.Context(), "86a", clickup.Text("a"))
		equal(t, "Post, answered by "+body, kinds(err), "transient")
	}
	equal(t, "Edit, answered by a page", kinds(answering(200, `<html></html>`).Edit(t.Context(), "1", clickup.Text("a"))), "transient")
}

func TestALargeRequestThatAGatewayRefusesIsNotWorthRepeating(t *testing.T) {
	_, err := answering(413, `<html></html>`).Post(t.Context(), "86a", clickup.Text(strings.Repeat("a", 5000)))
	equal(t, "its kinds", kinds(err), "")
}

func TestAGatewaysPageIsNotTheFile(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		for _, size := range []int{10, 5000} {
			f.sim.SetFaults(clickupsim.Faults{})
			file := must(f.client.Attach(f.ctx, f.ticket(), "a.bin", make([]byte, size)))
			f.sim.SetFaults(clickupsim.Faults{Gateway: http.StatusOK})
			_, err := f.client.Download(f.ctx, file, int64(size))
			equal(f, "its kinds", kinds(err), "transient")
		}
	})
}

func TestTokens(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		f.sim.AddToken(f.ana.ID, "1001_oauth")
		for token, want := range map[string]string{
			token + "\n": "ok", "1001_oauth": "ok", "Bearer 1001_oauth": "ok",
			"pk_wrong": "token", "wrong": "token", "": "token", "pk_a\nb": "token", "pk_ä": "token",
		} {
			_, err := clickup.New(clickup.Options{URL: clickupsim.URL + "/", Token: token, Transport: f.conn}).Me(f.ctx)
			equal(f, token, kinds(err), want)
		}
		_, err := f.client.Task(f.ctx, "86wrong")
		equal(f, "a wrong id", kinds(err), "not found")
		_, err = f.connect("api.clickup.test", f.conn).Me(f.ctx)
		equal(f, "a URL without a scheme", kinds(err), "")
	})
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	const signed, inbound = "https://files.test/a?Signature=SECRET", "a.t.901.u-1.SECRET@tasks.test"
	const leak = "token " + token + " at " + signed + " for " + inbound
	broken := clickup.New(clickup.Options{URL: clickupsim.URL, Token: token, Transport: transport(
		func(*http.Request) (*http.Response, error) { return nil, errors.New(leak) })})
	file := clickup.Attachment{Name: "a", URL: signed}

	for _, client := range []*clickup.Client{
		broken, answering(400, leak), answering(400, `{"err":"`+leak+`"}`), answering(502, "<p>"+leak),
		answering(403, `{"inbound_address":"`+inbound+`"}`), answering(206, `{"inbound_address":"`+inbound+`",`),
	} {
		_, listErr := client.List(t.Context(), "901")
		_, fileErr := client.Download(t.Context(), file, 1000)
		if shown := fmt.Sprintf("%+v %+v %+v", listErr, fileErr, file); listErr == nil || fileErr == nil || strings.Contains(shown, "SECRET") {
			t.Error(shown)
		}
	}
}

func TestTheTokenStaysWithItsHost(t *testing.T) {
	var visits, leaks atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		if r.Header.Get("Authorization") != "" {
			leaks.Add(1)
		}
		_, _ = io.WriteString(w, "content")
	}))
	defer elsewhere.Close()
	api := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer api.Close()

	client := clickup.New(clickup.Options{URL: api.URL, Token: token})
	_, err := client.Me(t.Context())
	equal(t, "a redirected request", kinds(err), "transient")
	equal(t, "a redirected download", string(must(client.Download(t.Context(), clickup.Attachment{URL: api.URL}, 100))), "content")
	equal(t, "visits and leaks", []int32{visits.Load(), leaks.Load()}, []int32{1, 0})

	for _, url := range []string{"", "file:///a", "http://files.test/a"} {
		if _, err := answering(200, "content").Download(t.Context(), clickup.Attachment{URL: url}, 100); err == nil {
			t.Errorf("downloaded %q", url)
		}
	}
}

func TestOverRealSockets(t *testing.T) {
	f := newFixture(t, clickupsim.Options{Offset: time.Hour})
	server := f.sim.Listen("real")
	defer server.Close()
	client, task := f.connect(server.URL, nil), f.ticket()

	check(client.Tag(f.ctx, task, "a/b"))
	file := must(client.Attach(f.ctx, task, "a.txt", []byte("content")))
	equal(t, "content", string(must(client.Download(f.ctx, file, 100))), "content")
	equal(t, "on the API's host", strings.HasPrefix(file.URL, server.URL+"/"), false)
	equal(t, "the clock is offset", client.Now().After(time.Now().Add(time.Minute)), true)

	f.sim.Once(clickupsim.OpPost, clickupsim.LostReply)
	_, err := client.Post(f.ctx, task, clickup.Text("once"))
	equal(t, "a lost reply", kinds(err), "transient")
	equal(t, "comments", len(f.sim.Comments(task)), 1)
}

func TestTimeouts(t *testing.T) {
	simulate(t, clickupsim.Options{RateLimit: 3}, func(f *fixture) {
		task := f.ticket()
		took := func(request func() error) string {
			start := time.Now()
			err := request()
			return fmt.Sprint(kinds(err), " after ", time.Since(start).Round(5*time.Second))
		}
		post := func() error { _, err := f.client.Post(f.ctx, task, clickup.Text("a")); return err }
		read := func() error { _, err := f.client.Task(f.ctx, task); return err }

		f.sim.Once(clickupsim.OpPost, clickupsim.Timeout)
		equal(f, "a write waits for the 504", took(post), "transient after 1m0s")
		f.sim.Once(clickupsim.OpTask, clickupsim.Timeout)
		equal(f, "a read does not", took(read), "transient after 30s")
		for range 3 {
			must(f.client.Task(clickup.WithClass(f.ctx, clickup.Lease), task)) // which is not paced
		}
		equal(f, "the queue does not count", took(read), "ok after 1m0s")

		ctx, cancel := context.WithTimeout(clickup.WithClass(f.ctx, clickup.Lease), time.Millisecond)
		defer cancel()
		if _, err := f.client.Post(ctx, task, clickup.Text("a")); !errors.Is(err, context.DeadlineExceeded) || !clickup.Transient(err) {
			f.Errorf("a write that was on its way: %v", err)
		}
	})
}

func TestNoFailedWriteCountsAsDone(t *testing.T) {
	faults := clickupsim.Faults{Throttled: 0.1, ServerError: 0.2, LostReply: 0.1, LostRequest: 0.1, Timeout: 0.02}
	simulate(t, clickupsim.Options{Switches: clickupsim.Unfriendliest(), Faults: faults}, func(f *fixture) {
		task, errs := f.ticket(), make([]error, 300)
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() { _, errs[i] = f.client.Post(f.ctx, task, clickup.Text(fmt.Sprint(i))) })
		}
		wg.Wait()

		posted, outcomes := map[string]int{}, map[string]bool{}
		for _, c := range f.sim.Comments(task) {
			posted[c.Text]++
		}
		for i, err := range errs {
			outcomes[fmt.Sprint(kinds(err), ", posted ", posted[fmt.Sprint(i)])] = true
		}
		equal(f, "outcomes", outcomes, map[string]bool{"ok, posted 1": true, "transient, posted 0": true, "transient, posted 1": true})
	})
}

func TestNowFollowsClickUpsClockFromBelow(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		equal(f, "before any reply", f.client.Now(), time.Now())
		task := f.ticket()
		for _, offset := range []time.Duration{-3*time.Hour + 700*time.Millisecond, 90 * time.Second, 80 * time.Second} {
			f.sim.SetOffset(offset)
			for i := range 30 {
				limit := 1200 * time.Millisecond
				must(f.client.Me(f.ctx))
				if i == 29 {
					must(f.client.Post(f.ctx, task, clickup.Text("dated")))
					limit = 100 * time.Millisecond
				}
				time.Sleep(2900 * time.Millisecond)
				if behind := f.sim.Now().Sub(f.client.Now()); behind < 0 || behind > limit {
					f.Fatalf("offset %v, request %d: %v behind", offset, i, behind)
				}
			}
		}
	})
}

// load keeps workers of a class busy until ctx ends.
func (f *fixture) load(ctx context.Context, wg *sync.WaitGroup, class clickup.Class, workers int, served *atomic.Int32) {
	for range workers {
		wg.Go(func() {
			for ctx.Err() == nil {
				if _, err := f.client.Me(clickup.WithClass(ctx, class)); err == nil {
					served.Add(1)
				}
			}
		})
	}
}

func (f *fixture) refusals() (n int) {
	for _, r := range f.sim.Requests() {
		if r.Status == http.StatusTooManyRequests {
			n++
		}
	}
	return n
}

// inEachWindow runs a test with a fixed and a sliding window, alone and with the token shared.
func inEachWindow(t *testing.T, test func(f *fixture, others int)) {
	for _, sliding := range []bool{false, true} {
		for _, others := range []int{0, 40} {
			t.Run(fmt.Sprintf("sliding=%v,others=%d", sliding, others), func(t *testing.T) {
				simulate(t, clickupsim.Options{
					Offset:   -17*time.Minute + 300*time.Millisecond,
					Switches: clickupsim.Switches{SlidingWindow: sliding, NoRetryAfter: true},
					Faults:   clickupsim.Faults{SharedQuota: others},
				}, func(f *fixture) { test(f, others) })
			})
		}
	}
}

func TestUnderFullLoadTheQuotaIsUsedAndNoClassStarves(t *testing.T) {
	inEachWindow(t, func(f *fixture, others int) {
		const minutes = 20
		ctx, cancel := context.WithTimeout(f.ctx, minutes*time.Minute)
		defer cancel()
		var wg sync.WaitGroup
		var served [clickup.Scan + 1]atomic.Int32
		for class := clickup.Write; class <= clickup.Scan; class++ {
			f.load(ctx, &wg, class, 40, &served[class])
		}
		var longest time.Duration
		for range minutes {
			time.Sleep(40 * time.Second)
			start := time.Now()
			for range 2 { // a renewal reads, then writes
				must(f.client.Me(clickup.WithClass(f.ctx, clickup.Lease)))
			}
			longest = max(longest, time.Since(start))
		}
		if others == 0 && longest > 5*time.Second || longest > time.Minute {
			f.Errorf("a lease's renewal took %v", longest)
		}
		wg.Wait()

		total := 0
		for class := clickup.Write; class <= clickup.Scan; class++ {
			n := int(served[class].Load())
			if total += n; n < minutes || class > clickup.Write && n > int(served[class-1].Load()) {
				f.Errorf("class %d was served %d times", class, n)
			}
		}
		f.Logf("served %d, refused %d, longest renewal %v", total, f.refusals(), longest)
		if total < minutes*(100-others)*80/100 {
			f.Errorf("served only %d", total)
		}
		// What others have spent since the last reply cannot be known.
		if limit := min(others, 1) * total / 10; f.refusals() > limit {
			f.Errorf("%d requests were refused, want at most %d", f.refusals(), limit)
		}
	})
}

func TestBackgroundWorkLeavesRoomForWrites(t *testing.T) {
	inEachWindow(t, func(f *fixture, _ int) {
		equal(f, "spare at first", f.client.Spare(), true)
		ctx, cancel := context.WithCancel(f.ctx)
		var wg sync.WaitGroup
		var scanned atomic.Int32
		f.load(ctx, &wg, clickup.Scan, 20, &scanned)
		for i := range 60 {
			time.Sleep(10 * time.Second)
			if i == 0 && f.client.Spare() {
				f.Error("quota is to spare while a scan waits")
			}
			start := time.Now()
			must(f.client.Me(clickup.WithClass(f.ctx, []clickup.Class{clickup.Lease, clickup.Write}[i%2])))
			if wait := time.Since(start); wait > time.Second {
				f.Errorf("request %d waited %v", i, wait)
			}
		}
		cancel()
		wg.Wait()
		if scanned.Load() < 100 || f.refusals() > 0 {
			f.Errorf("scanned %d, refused %d", scanned.Load(), f.refusals())
		}
	})
}
