package child

import (
	"slices"
	"strings"
	"sync"
)

// kept is how many lines a Log holds.
const kept = 300

// Log holds the last lines written to it. It is safe for concurrent use.
type Log struct {
	Hear func(line string) // if set before the first write, it is given each whole line

	mu      sync.Mutex
	lines   []string
	partial string
}

// Write implements [io.Writer].
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := strings.Split(l.partial+string(p), "\n")
	for _, line := range lines[:len(lines)-1] {
		if l.Hear != nil {
			l.Hear(line)
		}
	}
	l.lines, l.partial = append(l.lines, lines[:len(lines)-1]...), lines[len(lines)-1]
	l.lines = l.lines[max(0, len(l.lines)-kept):]
	return len(p), nil
}

// Lines returns the whole lines, oldest first.
func (l *Log) Lines() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines)
}

func (l *Log) String() string { return strings.Join(l.Lines(), "\n") }
