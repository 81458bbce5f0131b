package terminal

import (
	"fmt"
	"io"
)

// Phases is the [Progress] of a job with several parts, and with things to say between them.
type Phases struct{ current *Progress }

// NewPhases returns Phases that have shown nothing yet.
func NewPhases(out io.Writer) *Phases { return &Phases{NewProgress(out, "")} }

// Show says that so much of a part is done.
func (p *Phases) Show(what string, done, whole int) {
	if what != p.current.what {
		p.Clear()
		p.current = NewProgress(p.current.out, what)
	}
	p.current.Show(done, whole)
}

// Say prints a line in place of the bar.
func (p *Phases) Say(line string) {
	p.Clear()
	fmt.Fprintln(p.current.out, line)
}

// Clear takes the bar off the screen.
func (p *Phases) Clear() { p.current.Clear() }
