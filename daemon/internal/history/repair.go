package history

import (
	"context"

	"go.uber.org/zap"

	"docket/playbooks/host"
	"docket/statebus"
)

// maxRewrites is how often one run's record is put back. More means that ClickUp
// itself spoils it, and every try would notify people.
const maxRewrites = 5

// Repair has the host hand the runs that are in doubt to a person, and write again
// those whose record somebody has spoilt while this history knew better.
func (h *History) Repair(ctx context.Context, rules *host.Host) error {
	for _, r := range rules.Runs() {
		t := h.of(r)
		if t.doubt == "" && !t.unwritten && h.Ledger.Intact(r.ID) {
			continue
		}
		s, _ := h.Ledger.Run(r.ID)
		var damaged []statebus.Damage // the records that the next one is known to be newer than
		if s.Run != nil {
			damaged = h.Ledger.Doubts(s)
		}
		switch {
		case t.doubt != "":
			h.log.Warn("the run cannot be trusted", append(Fields(r), zap.String("reason", t.doubt))...)
			damaged = h.Ledger.Damaged()
		case t.unwritten:
		case (r.Open() || h.Ledger.Unlinked(s)) && t.rewrites < maxRewrites && (len(damaged) > 0 || h.Ledger.Gone(s)):
			h.log.Warn("a record was deleted or edited; writing it again", Fields(r)...)
			t.rewrites++
			if err := h.Load(ctx, r); err != nil {
				return err
			} else if r.Abandoned {
				continue // What it has shed is lost.
			}
		default:
			continue
		}
		h.Cause = &Cause{Occasion: statebus.Occasion{Above: t.rank}}
		for _, d := range damaged {
			h.Cause.Answers = append(h.Cause.Answers, d.Comment)
		}
		if _, err := rules.Handle(ctx, host.Damage{Run: r.ID, Doubt: t.doubt}); err != nil {
			return err
		}
	}
	return nil
}
