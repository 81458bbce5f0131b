package proc

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"

	"docket/playbooks/internal/plain"
)

const (
	logSize = 64 << 10
	maxLine = 16 << 10 // of a line that is held back until its end arrives
)

// Output collects what a program prints, in bounded memory: the start of stdout,
// and the end of both streams as a log.
//
// A secret is only recognised in one piece, so the log mixes the streams between
// lines, and begins at one, wherever it can.
type Output struct {
	Limit int       // how much of stdout to keep
	Whole io.Writer // if set, gets all of the log

	mu       sync.Mutex
	stdout   []byte
	overflow bool
	log      []byte
	partial  [2][]byte // each stream's unfinished line
}

const (
	stdout = iota
	stderr
)

// Streams returns the streams for a program that reads stdin and prints to o.
func (o *Output) Streams(stdin []byte) Streams {
	return Streams{Stdin: stdin, Stdout: o.writer(stdout), Stderr: o.writer(stderr)}
}

// Stdout returns the program's stdout, unless that was over the limit.
func (o *Output) Stdout() (data []byte, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stdout, !o.overflow
}

// Log returns the end of all that the program printed, as plain text.
func (o *Output) Log() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	log := slices.Concat(o.log, o.unfinished())
	if len(log) > logSize {
		log = log[len(log)-logSize:]
		cut := bytes.IndexByte(log[:maxLine], '\n')
		if cut < 0 {
			cut = bytes.IndexByte(log[:maxLine], ' ')
		}
		log = log[cut+1:]
	}
	return plain.Printed(strings.ToValidUTF8(string(log), "\uFFFD"))
}

// Flush passes the unfinished lines on to Whole, once the program has ended.
func (o *Output) Flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pass(o.unfinished())
}

func (o *Output) unfinished() []byte {
	if len(o.partial[stdout]) > 0 && len(o.partial[stderr]) > 0 {
		return slices.Concat(o.partial[stdout], []byte("\n"), o.partial[stderr])
	}
	return slices.Concat(o.partial[stdout], o.partial[stderr])
}

func (o *Output) pass(lines []byte) {
	if o.Whole != nil && len(lines) > 0 {
		_, _ = o.Whole.Write(lines) // The program goes on, whatever becomes of its log.
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (o *Output) writer(stream int) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if stream == stdout {
			o.keep(p)
		}
		o.record(stream, p)
		return len(p), nil
	})
}

func (o *Output) keep(p []byte) {
	if o.overflow || len(o.stdout)+len(p) > o.Limit {
		o.stdout, o.overflow = nil, true
		return
	}
	o.stdout = append(o.stdout, p...)
}

func (o *Output) record(stream int, p []byte) {
	o.partial[stream] = append(o.partial[stream], p...)
	pending := o.partial[stream]
	whole := bytes.LastIndexByte(pending, '\n') + 1
	if len(pending)-whole > maxLine {
		whole = len(pending)
	}
	o.log = append(o.log, pending[:whole]...)
	o.pass(pending[:whole])
	o.partial[stream] = slices.Delete(pending, 0, whole)
	if len(o.log) > 4*logSize {
		o.log = slices.Delete(o.log, 0, len(o.log)-2*logSize)
	}
}
