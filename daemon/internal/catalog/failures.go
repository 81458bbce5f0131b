package catalog

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"docket/daemon/config"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/strict"
)

// Failures plays those of a playbook's cases that execute nothing, within the config's time
// limit. It returns a line for each that does not pass. The lines name no folder and no clock
// time, so that any docket words the same failure alike.
func Failures(ctx context.Context, p *playbooks.Playbook, c *config.Config) (lines []string) {
	limit := cmp.Or(c.Publish.Timeout, time.Minute)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var playing string
	o := c.TestOptions()
	o.SkipReal, o.Began = true, func(name string) { playing = name }
	o.Ended = func(r playbooks.TestResult) {
		if playing = ""; len(r.Differences) > 0 {
			lines = append(lines, failure(r, p.Confidential(), playbooks.NewRedactor(c.Sensitive()...)))
		}
	}
	defer func() {
		if r := recover(); r != nil {
			lines = append(lines, fmt.Sprintf("%s could not be played, through a fault in docket: %v", caseName(playing), r))
		}
	}()
	if p.Test(ctx, o); playing != "" {
		lines = append(lines, fmt.Sprintf("%s had not ended after %s; shorten it, or raise publish.timeout in the config",
			caseName(playing), strict.FormatDuration(limit)))
	}
	return lines
}

func caseName(name string) string { return "“" + excerpt(name) + "”" }

// excerpt returns the start of a text, on one line.
func excerpt(s string) string { return text.Head(text.OneLine(s), 160) }

// failure words the first difference of a case. The data of a confidential playbook stay out.
func failure(r playbooks.TestResult, confidential bool, secrets *playbooks.Redactor) string {
	d, show := r.Differences[0], func(s string) string { return excerpt(secrets.String(s)) }
	line := fmt.Sprintf("%s fails on line %d", caseName(r.Name), d.Pos.Line)
	switch {
	case confidential:
		return line
	case d.Want+d.Got == "":
		return line + ": " + show(d.What)
	case d.What == "that":
		return line + ": this does not hold: " + show(d.Want)
	}
	return fmt.Sprintf("%s: %s. Expected: %s. Found: %s", line, show(d.What), show(d.Want), cmp.Or(show(d.Got), "nothing"))
}
