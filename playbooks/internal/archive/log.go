package archive

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"docket/internal/spool"
	"docket/playbooks/internal/plain"
	"docket/playbooks/run"
)

const (
	inMemory = 32 << 10 // a log is spooled only past this
	half     = run.MaxLog / 2

	// Gap stands where the middle of a long log was.
	Gap = "[… the log is over 8 MiB, so its middle is left out …]\n"
)

// Log collects what an effect prints: its start, and in a ring its end. The zero Log is
// empty. It is safe for concurrent use, and must be closed.
type Log struct {
	mu    sync.Mutex
	small []byte
	file  *spool.File
	size  int64 // of all that was written
	err   error // why it is of no use
}

// Write never fails, so that a full disk does not stop the program that prints.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = l.write(p)
	}
	return len(p), nil
}

func (l *Log) write(p []byte) (err error) {
	if l.file == nil && len(l.small)+len(p) <= inMemory {
		l.small, l.size = append(l.small, p...), l.size+int64(len(p))
		return nil
	}
	if l.file == nil {
		if l.file, err = spool.New(); err != nil {
			return err
		}
		_, err = l.file.Write(l.small)
		l.small = nil
	}
	for len(p) > 0 && err == nil {
		var n int
		at := l.offset()
		n, err = l.file.WriteAt(p[:min(int64(len(p)), run.MaxLog-at)], at)
		p, l.size = p[n:], l.size+int64(n)
	}
	return err
}

// offset returns where in the file the next byte goes.
func (l *Log) offset() int64 { return min(l.size, half+l.size%half) }

// Size returns how many bytes have been printed.
func (l *Log) Size() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.size
}

// Close frees the log's space.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		l.file.Close()
	}
	l.file, l.small, l.err = nil, nil, errors.New("the log is gone")
}

// parts returns all of the log as start, or else its start and its end.
func (l *Log) parts() (start, end io.Reader) {
	if l.file == nil {
		return bytes.NewReader(l.small), nil
	}
	all := l.file.Reader()
	if l.size <= run.MaxLog {
		return all, nil
	}
	oldest := l.offset()
	return io.NewSectionReader(all, 0, half),
		io.MultiReader(io.NewSectionReader(all, oldest, run.MaxLog-oldest), io.NewSectionReader(all, half, oldest-half))
}

// Export writes the bytes that bring another Log into the same state, secrets and all.
func (l *Log) Export(w io.Writer) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	start, end := l.parts()
	if end != nil {
		start = io.MultiReader(start, strings.NewReader("\n"), end)
	}
	_, err := io.Copy(w, start)
	return errors.Join(l.err, err)
}

// Text writes the log as people may read it: plain, and without secrets.
func (l *Log) Text(w io.Writer, redact func(string) string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return l.err
	}
	start, end := l.parts()
	out := &cleaner{out: bufio.NewWriter(w), redact: redact}
	err := out.read(start)
	if end != nil && err == nil {
		// Half a secret is not found, so what borders on the gap is left out with it.
		out.flush()
		out.pending.Reset()
		out.write(Gap)
		out.skip = overlap
		err = out.read(end)
	}
	out.write(redact(out.pending.String()))
	return errors.Join(err, out.out.Flush())
}

// cleaner redacts a text in pieces, and never ends one within a secret.
type cleaner struct {
	out     *bufio.Writer // It keeps its first error for Flush.
	redact  func(string) string
	pending strings.Builder
	skip    int // bytes that are to be left out, with the rest of their line
}

func (c *cleaner) read(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 2*overlap)
	lines.Split(splitLines)
	for due := pieceSize; lines.Scan(); {
		c.pending.WriteString(plain.Printed(strings.ToValidUTF8(lines.Text(), "\uFFFD")))
		if c.pending.Len() >= due {
			c.flush()
			due = c.pending.Len() + pieceSize
		}
	}
	return lines.Err()
}

// splitLines keeps the line breaks, and cuts a long line between two characters.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	n := bytes.IndexByte(data, '\n') + 1
	switch {
	case n > 0:
	case len(data) > overlap+utf8.UTFMax:
		for n = overlap; n < overlap+utf8.UTFMax && !utf8.RuneStart(data[n]); {
			n++
		}
	case atEOF && len(data) > 0:
		n = len(data)
	default:
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// flush writes all that is pending but its end, in which a secret may have begun. A cut is
// safe if what follows it is redacted as it is in the whole.
func (c *cleaner) flush() {
	const tries = 8
	text := c.pending.String()
	whole := c.redact(text)
	for try := range tries {
		cut := len(text) - overlap - try*1021
		if cut <= 0 {
			return
		}
		if line := strings.LastIndexByte(text[:cut], '\n') + 1; cut-line < overlap {
			cut = line
		}
		for cut > 0 && !utf8.RuneStart(text[cut]) {
			cut--
		}
		if before, safe := strings.CutSuffix(whole, c.redact(text[cut:])); safe {
			c.write(before)
			c.pending.Reset()
			c.pending.WriteString(text[cut:])
			return
		}
	}
}

func (c *cleaner) write(text string) {
	if c.skip > 0 {
		text, c.skip = text[min(c.skip, len(text)):], max(0, c.skip-len(text))
		if line := strings.IndexByte(text, '\n'); line < overlap {
			text = text[line+1:]
		}
		text = strings.ToValidUTF8(text, "")
	}
	_, _ = c.out.WriteString(text)
}
