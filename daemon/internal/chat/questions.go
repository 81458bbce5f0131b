package chat

import (
	"context"
	"time"

	"docket/daemon/internal/chat/account"
)

// ask stands in for a card, in a chat that is to see none. It posts the run's questions, and
// nothing else. The checkpoint is saved first, so that after a crash a reply finds the run.
func (w cardWriter) ask(ctx context.Context, v *view, call account.Ref) (err error) {
	if v.run.Question() == nil {
		call = ""
	}
	if v.card.Shown == "" {
		err = w.home.Save(ctx, time.Time{})
	}
	if err == nil {
		err = w.call(ctx, v, call)
	}
	return err
}
