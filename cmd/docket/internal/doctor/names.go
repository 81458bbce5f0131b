package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"docket/clickup"
	"docket/internal/lazy"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

func (e *exam) names(ctx context.Context) {
	unclear, err := e.survey.Unclear(ctx)
	if e.failed(err) {
		return
	}
	list := e.cfg.Services.Pipelines.List
	if err := clickup.Ambiguous("lists", list, clickup.Fitting(e.survey.Lists, list)); err != nil {
		cause, fix := split(err.Error(), ": ")
		e.warn(e.Config+": openagentix.list: "+cause, fix)
	}
	if !e.faults(unclear) {
		e.ok("no list, field, option or person that the playbooks name is in doubt")
	}
	e.zones()
}

// asksForDay matches an expression that takes the day or the hour from now() in UTC.
var asksForDay = lazy.Regexp(`\bnow\(\)\.(Format|Day|Weekday|Hour|AddDate)\b`)

// zones warns of days that are not those of the people in the workspace.
func (e *exam) zones() {
	zone, account := e.cfg.Timezone, e.survey.Me.Calendar(nil).Account
	if zone == time.UTC {
		// ClickUp keeps a day as 04:00, so further east it begins on UTC's day before.
		if _, ahead := time.Now().In(cmp.Or(account, zone)).Zone(); ahead > 4*60*60 {
			e.warn(fmt.Sprintf("the token's user is in %s, and docket reads date fields in UTC, a day early", account),
				"set timezone to "+account.String())
		}
		return
	}
	var faults strict.Faults
	for _, f := range e.files {
		source := string(f.Playbook.Source())
		for _, t := range f.Playbook.Triggers() {
			// A pipeline's schedule, which names neither, has the config's zone.
			if t.Type == run.OnCron && t.Timezone == "" && t.List+t.Ticket != "" {
				faults.Warnf(t.Pos, "this schedule is in UTC, whatever the config says; add timezone: %s, or timezone: UTC", zone)
			}
		}
		for _, at := range asksForDay().FindAllStringIndex(source, -1) {
			pos := strict.Pos{File: f.Path, Line: 1 + strings.Count(source[:at[0]], "\n"), Col: 1}
			faults.Warnf(pos, "now() is in UTC, whatever the config says; write now(timezone(%q))", zone)
		}
	}
	e.faults(faults)
}
