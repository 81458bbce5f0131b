package card

import (
	"slices"
	"strings"

	"docket/clickup"
	"docket/internal/text"
	"docket/playbooks/run"
)

// Shows reports whether the run's card has room for its question, with all that is attached.
func Shows(r run.Run, s Style) bool {
	c := newCard(r, s)
	return len(c.fit()) > 1 && (c.notable > 0 || !slices.ContainsFunc(r.Steps, asks))
}

// links writes a line for each file that is attached to a question.
func links(p *page, files []run.Link) {
	for _, f := range files {
		p.text("\n📎 ")
		p.span(clickup.Span{Text: cut(oneLine(f.Name), 80), Link: f.URL})
		p.text(" · " + text.Size(f.Size) + " · SHA-256 " + text.Bytes.Start(f.SHA256, 12))
	}
}

// offerLog says how to get the log that a halt has only the end of.
func (c *card) offerLog(p *page) {
	stored := func(s run.Step) bool {
		return s.Path == c.Halt.Step && s.Stored.Partial && s.Stored.LogIn != run.Archive{}
	}
	if !c.Confidential && !c.Unheard && !c.NoLog && c.share > 0 && slices.ContainsFunc(c.Steps, stored) {
		p.line().text("For the whole log, type " + c.Prefix + "log " + c.Halt.Step + ".")
	}
}

// advice returns what a halted run's card says that a word is for.
func (c *card) advice(advice string) string {
	stores := func(s run.Step) bool {
		return s.Path == c.Halt.Step && s.Trouble != nil && s.Trouble.Resume.Stage == run.StageStore
	}
	if slices.ContainsFunc(c.Steps, stores) {
		return strings.Replace(advice, "to run STEP again", "to store the files of STEP", 1)
	}
	return advice
}
