package playbooks

import (
	"cmp"
	"context"
	"os"

	"docket/playbooks/internal/perform"
)

// Local is the [run.Performer] for all but ticket effects. It applies each
// effect's Timeout and Within.
type Local = perform.Local

// LocalOptions configures a [Local].
type LocalOptions = perform.Options

// NewLocal returns a Local, which must be closed.
func NewLocal(o LocalOptions) (*Local, error) { return perform.New(o) }

// Visit is what a parcel finds on the machine that a [run.Remote] has taken it to.
type Visit = perform.Visit

// Unpack performs the effect in a parcel, and returns the receipt. After an error,
// the effect has not started.
func Unpack(ctx context.Context, parcel []byte, v Visit) (receipt []byte, err error) {
	return perform.Unpack(ctx, parcel, v)
}

// Sandbox says what confines scripts on this machine, or why nothing does; they
// run either way. It finds out by starting a process.
func Sandbox() (name string, err error) {
	level, err := perform.Sandbox()
	if err != nil {
		return "", err
	}
	return level.String(), nil
}

// SandboxRemedy says how this machine can confine scripts better, or "" if it has the best
// sandbox. It finds out as [Sandbox] does.
func SandboxRemedy() string {
	level, _ := perform.Sandbox() // with an error, it has none
	program, _ := os.Executable()
	return level.Remedy(os.DirFS("/proc"), cmp.Or(program, "/usr/local/bin/docket"))
}
