package bench

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/internal/retry"
	"docket/playbooks/run"
)

// plain is the baseline: the poller that one writes first. In every round it lists
// the open tickets and reads the comments of each. For a command, it posts before
// and after each step. It has docket's client, so it too keeps within the quota.
func plain(ctx context.Context, w *world, via http.RoundTripper) {
	client := clickup.New(clickup.Options{URL: clickupsim.URL, Token: token, Workspace: w.sim.Workspace(), Transport: via})
	var runs sync.WaitGroup
	defer runs.Wait()
	seen := map[string]bool{}
	for next := time.Now(); retry.Sleep(ctx, time.Until(next)) == nil; {
		next = time.Now().Add(defaults.Poll)
		var tickets []string
		for t, err := range client.Walk(ctx, clickup.Query{Lists: []string{w.list}, Open: true}) {
			if err == nil {
				tickets = append(tickets, t.ID)
			}
		}
		slices.Sort(tickets)
		for _, ticket := range slices.Compact(tickets) {
			comments, _, _ := client.Comments(ctx, ticket, clickup.Cursor{})
			for _, c := range comments {
				var steps int
				if _, err := fmt.Sscanf(c.Body.String(), "!steps%d", &steps); err == nil && !seen[c.ID] {
					seen[c.ID] = true
					runs.Go(func() { plainRun(ctx, w, client, ticket, steps) })
				}
			}
		}
	}
}

func plainRun(ctx context.Context, w *world, client *clickup.Client, ticket string, steps int) {
	say := func(text string) {
		_, _ = client.Post(clickup.WithClass(ctx, clickup.Write), ticket, clickup.Text(text))
	}
	for i := range steps {
		say("running")
		if w.Do(ctx, run.Effect{}); i < steps-1 {
			say("done")
		}
	}
	say("succeeded")
}
