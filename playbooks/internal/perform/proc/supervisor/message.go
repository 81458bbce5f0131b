package supervisor

import (
	"io"
	"strconv"
	"syscall"

	"docket/playbooks/internal/perform/sandbox"
)

// Program is what to run. It is the first thing on the pipe of orders.
type Program struct {
	Argv    []string // empty to find out only whether the sandbox can be entered
	Env     []string // all of it; its PATH is where Argv[0] is looked up,
	Path    string   // and after that in these folders
	Dir     string
	Sandbox sandbox.Policy
}

// A Report goes from the supervisor to docket when the program has started, and
// another when it is over.
type Report struct {
	PID     int
	Over    bool
	Fault   string // why it could not start
	Stopped bool   // it was still running when docket asked to stop it
	Status  syscall.WaitStatus
}

// A Message is a *[Program] or a *[Report]. It travels as its length and then its fields,
// written out here because the packages under encoding would be initialised first.
type Message interface{ fields() []any }

func (p *Program) fields() []any {
	s := &p.Sandbox
	return []any{
		&p.Argv, &p.Env, &p.Path, &p.Dir, &s.Level.Mounts, &s.Level.Users, &s.Level.Landlock,
		&s.Hide, &s.Scratch, &s.Readable, &s.Writable, &s.ReadOnly, &s.SharedMemory,
	}
}

func (r *Report) fields() []any {
	return []any{&r.PID, &r.Over, &r.Fault, &r.Stopped, &r.Status}
}

// Send writes a message in one piece.
func Send(w io.Writer, m Message) error {
	var body buffer
	for _, field := range m.fields() {
		switch field := field.(type) {
		case *int:
			body.putNumber(*field)
		case *syscall.WaitStatus:
			body.putNumber(int(*field))
		case *bool:
			body.putText(strconv.FormatBool(*field))
		case *string:
			body.putText(*field)
		case *[]string:
			body.putNumber(len(*field))
			for _, text := range *field {
				body.putText(text)
			}
		}
	}
	var whole buffer
	whole.putText(string(body))
	_, err := w.Write(whole)
	return err
}

// Receive reads a message, and no byte past it. Both ends are the same binary, so a message
// that has arrived whole is well-formed.
func Receive(r io.Reader, m Message) error {
	body := make(buffer, numberSize)
	if _, err := io.ReadFull(r, body); err != nil {
		return err
	}
	body = make(buffer, body.number())
	if _, err := io.ReadFull(r, body); err != nil {
		return err
	}
	for _, field := range m.fields() {
		switch field := field.(type) {
		case *int:
			*field = body.number()
		case *syscall.WaitStatus:
			*field = syscall.WaitStatus(body.number())
		case *bool:
			*field = body.text() == "true"
		case *string:
			*field = body.text()
		case *[]string:
			for range body.number() {
				*field = append(*field, body.text())
			}
		}
	}
	return nil
}

// buffer holds numbers of four bytes, and texts that each follow their length.
type buffer []byte

const numberSize = 4

func (b *buffer) putNumber(n int) { *b = append(*b, byte(n), byte(n>>8), byte(n>>16), byte(n>>24)) }

func (b *buffer) putText(s string) {
	b.putNumber(len(s))
	*b = append(*b, s...)
}

func (b *buffer) take(n int) (taken []byte) {
	taken, *b = (*b)[:n], (*b)[n:]
	return taken
}

func (b *buffer) number() int {
	n := b.take(numberSize)
	return int(n[0]) | int(n[1])<<8 | int(n[2])<<16 | int(n[3])<<24
}

func (b *buffer) text() string { return string(b.take(b.number())) }
