package terminal

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// linePause is the time between two lines of progress, where there is no terminal.
const linePause = 5 * time.Second

// Progress shows how far a long job has come: as a bar on a terminal, and elsewhere as a
// line at its start and one now and then. It is not safe for concurrent use.
type Progress struct {
	out     io.Writer
	what    string
	bar     *progressbar.ProgressBar
	printed time.Time
}

// NewProgress returns a Progress that has shown nothing yet.
func NewProgress(out io.Writer, what string) *Progress { return &Progress{out: out, what: what} }

// Show says that so much of the whole is done.
func (p *Progress) Show(done, whole int) {
	switch {
	case whole == 0:
	case Is(p.out):
		if p.bar == nil {
			p.bar = progressbar.NewOptions(whole, progressbar.OptionSetWriter(p.out),
				progressbar.OptionSetDescription(p.what), progressbar.OptionShowCount(),
				progressbar.OptionSetWidth(20), progressbar.OptionSetRenderBlankState(true),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = p.bar.Set(done) // A bar that cannot be drawn is no reason to stop.
	case time.Since(p.printed) >= linePause:
		fmt.Fprintf(p.out, "%s: %d of %d\n", p.what, done, whole)
		p.printed = time.Now()
	}
}

// Clear takes the bar off the screen.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
