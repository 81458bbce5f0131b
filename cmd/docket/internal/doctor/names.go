package doctor

import (
	"context"
	"fmt"
	"time"
)

func (e *exam) names(ctx context.Context) {
	unclear, err := e.survey.Unclear(ctx)
	if !e.failed(err) && !e.faults(unclear) {
		e.ok("no list, field, option or person that the playbooks name is in doubt")
	}
	if account := e.survey.Me.Calendar(nil).Account; account != nil && e.cfg.Timezone == time.UTC {
		// ClickUp keeps a day as 04:00, so in UTC it is the day before from there on.
		if _, ahead := time.Now().In(account).Zone(); ahead > 4*60*60 {
			e.warn(fmt.Sprintf("the token's user is in %s, and docket reads date fields in UTC, a day early", account),
				"set timezone to "+account.String())
		}
	}
}
