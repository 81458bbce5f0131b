package worker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/statebus"
)

const (
	capTopic = "cap"
	// noticesPerRun relates the cap on notices to the cap on runs.
	noticesPerRun = 3
	// maxRefused is how many commands one comment about a cap answers.
	maxRefused = 100
)

// notices posts the comments that hold no run. It keeps docket from feeding a loop with
// another bot: past a cap, it answers by editing one comment, which triggers nobody.
type notices struct {
	ledger  *statebus.Ledger
	log     *zap.Logger
	now     func() time.Time
	maxRuns func() int // in an hour

	posted  []time.Time   // within the last hour
	slot    statebus.Slot // the comment about the cap,
	refused []string      // and the commands that it answers
}

func (n *notices) limit() int { return noticesPerRun * max(n.maxRuns(), 20) }

func (n *notices) post(ctx context.Context, d statebus.Draft) error {
	n.posted = slices.DeleteFunc(n.posted, func(t time.Time) bool { return time.Since(t) >= time.Hour })
	if len(n.posted) >= n.limit() {
		return n.capped(ctx, d.Record.Answers)
	}
	_, err := n.ledger.Say(ctx, statebus.Slot{}, d)
	if err == nil {
		n.posted = append(n.posted, time.Now())
	}
	return err
}

// capped says, once in an hour, that the ticket has reached its cap, and answers the
// given commands with that.
func (n *notices) capped(ctx context.Context, commands []string) (err error) {
	said := n.now().Sub(n.ledger.Raised(capTopic)) < time.Hour
	if said && len(commands) == 0 {
		return nil
	}
	if !said || len(n.refused) >= maxRefused {
		n.slot, n.refused = statebus.Slot{}, nil
	}
	refused := slices.Concat(n.refused, commands)
	text := fmt.Sprintf("⚠ This ticket has reached its limit of %d runs, or of %d answers, in an hour, "+
		"so docket starts no more for now. Runs that follow each other without a pause count as one hour's. "+
		"If playbooks, bots or automations keep triggering each other, break the loop; "+
		"otherwise try again later, or raise maxRunsPerHour.", n.maxRuns(), n.limit())
	if len(refused) > 0 {
		text += fmt.Sprintf("\nCommands turned down so far: %d.", len(refused))
	}
	n.log.Warn("the ticket has reached its hourly cap")
	record := statebus.Record{Topic: capTopic, Answers: refused}
	n.slot, err = n.ledger.Say(ctx, n.slot, statebus.Draft{Text: clickup.Text(text), Record: record})
	if err == nil {
		n.refused = refused
	}
	return err
}
