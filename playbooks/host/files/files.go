// Package files moves the files and logs of steps between their performers and the ticket.
//
// [Keeper.Perform] goes around every effect. Before it, the archives that hold the files
// it reads are fetched. After it, what it yields and what it has printed go into one
// archive, which is stored before the result is returned, and so before any record names it:
//
//	store → Effect.Open → performer → Result.Yield, Effect.Print → store → Result.Stored
//
// What is not stored then stays [Pending] on this machine, and the step machine can ask for
// it with an effect of its own. That is how a step outlasts a full storage without running
// again, and how the log is kept of a step that only its checks fail.
package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"docket/internal/spool"
	"docket/playbooks/internal/archive"
	"docket/playbooks/internal/effects"
	"docket/playbooks/run"
)

// A Store keeps the archives of one ticket. Its errors say the cause and the fix.
type Store interface {
	// Put returns once the content is durable, and unreadable without docket's key.
	Put(ctx context.Context, content io.Reader) (run.Archive, error)
	// Get writes the very content that was put.
	Get(ctx context.Context, a run.Archive, w io.Writer) error
	// Publish puts a file where people can read it, and returns its address.
	Publish(ctx context.Context, name string, content *io.SectionReader) (string, error)
}

// Keeper keeps the files and logs of one ticket's steps. It is safe for concurrent use.
type Keeper struct {
	Store   Store
	Pending *Pending            // may be nil if no effect is performed
	Limit   int64               // bytes of one step's files; 0 is the default
	Redact  func(string) string // nil hides nothing
}

func (k Keeper) redact(text string) string {
	if k.Redact == nil {
		return text
	}
	return k.Redact(text)
}

// Perform calls perform with an effect that can read its files and print its log, and
// returns the result with what has been stored. A crash on the way interrupts the effect.
func (k Keeper) Perform(ctx context.Context, e run.Effect, perform func(context.Context, run.Effect) run.Result) run.Result {
	if again, ok := e.Other.(effects.Store); ok {
		return k.storePending(ctx, e, again)
	}
	given := k.open(ctx)
	defer given.close()
	if !e.Rejoin { // Otherwise it most likely has them already.
		if fault := given.fetch(e.Files); fault != nil {
			return run.Result{Key: e.Key, Outcome: run.Errored, FileFault: fault}
		}
	}
	if e.Look { // No record names it, so nothing of it may outlast it.
		k.Pending = new(Pending)
		defer k.Pending.Forget(e.Run)
	}
	left := k.Pending.begin(e)
	e.Open, e.Print, e.Peek, e.FileLimit = given.file, &left.log, left.setPeek, k.Limit
	result := perform(ctx, e)
	printed := left.end(&result)

	failed := result.Outcome == run.Errored
	if ctx.Err() != nil || result.Outcome != run.Done && (!failed || e.Probe) {
		return result
	}
	if !e.Yields {
		left.dropFiles()
	}
	left.keepLog = e.Logs == run.AllLogs && printed || failed && e.Logs != run.NoLogs && k.exceedsTail(left)
	k.store(ctx, left, &result)
	result.Held = left.files != nil || e.Logs != run.NoLogs && left.log.Size() > 0
	return result
}

// exceedsTail reports whether a log has more than a failed step's record keeps of it.
func (k Keeper) exceedsTail(left *leavings) bool {
	return left.log.Size() > utf8.UTFMax*run.MaxTail || utf8.RuneCountInString(k.redact(left.tail)) > run.MaxTail
}

// store puts an effect's files and log into one archive, and says in result what came of it.
func (k Keeper) store(ctx context.Context, left *leavings, result *run.Result) {
	var content archive.Content
	if left.files != nil {
		content.Files = left.files
	}
	if left.keepLog {
		content.Log = func(w io.Writer) error { return left.log.Text(w, k.redact) }
	}
	stored, err := k.put(ctx, content)
	if refusal, refused := errors.AsType[*run.FileFault](err); refused {
		result.FileFault, content.Files = refusal, nil
		stored, err = k.put(ctx, content)
	}
	result.Stored = stored
	result.Stored.Tail, _ = json.Marshal(left.tail) // A text always encodes.
	switch {
	case err == nil:
		left.dropFiles()
		left.keepLog = false
	case content.Files != nil:
		result.FileFault = &run.FileFault{Kind: run.FilesUnstored, Reason: "its files could not be stored: " + err.Error()}
	case result.FileFault == nil:
		result.FileFault = &run.FileFault{Kind: run.LogUnstored, Reason: "its log could not be stored: " + err.Error()}
	}
}

func (k Keeper) put(ctx context.Context, c archive.Content) (stored run.Stored, _ error) {
	if c.Files == nil && c.Log == nil {
		return stored, nil
	}
	var files []run.StepFile
	packed, err := spool.Of(func(w io.Writer) (err error) {
		files, err = archive.Write(w, c, archive.Rules{Limit: k.Limit, Redact: k.Redact})
		return err
	})
	if err != nil {
		return stored, err
	}
	defer packed.Close()
	if len(files) == 0 && c.Log == nil { // There were only folders.
		return stored, nil
	}
	in, err := k.Store.Put(ctx, packed.Reader())
	if err != nil {
		return stored, err
	}
	if len(files) > 0 {
		stored.FilesIn = in
		stored.Files, err = json.Marshal(files)
	}
	if c.Log != nil {
		stored.LogIn = in
	}
	return stored, err
}

// storePending performs an [effects.Store].
func (k Keeper) storePending(ctx context.Context, e run.Effect, what effects.Store) run.Result {
	result := run.Result{Key: e.Key, Outcome: run.Done}
	left := k.Pending.find(what.Of)
	if left == nil {
		result.FileFault = &run.FileFault{Kind: run.FilesMissing, Reason: "docket has stopped since, and they are gone"}
		return result
	}
	left.keepLog = left.keepLog || what.Failed && k.exceedsTail(left)
	k.store(ctx, left, &result)
	return result
}

// ErrNoLog says that nothing is kept of a step's log.
var ErrNoLog = errors.New("no log is kept")

// Log writes a step's log: as far as it has come if the step is running, and otherwise as
// much as is kept. It reports whether that is more than the log's end.
func (k Keeper) Log(ctx context.Context, s run.Step, w io.Writer) (whole bool, _ error) {
	for _, key := range pendingKeys(s) {
		if left := k.Pending.find(key); left != nil {
			return true, left.soFar(ctx, w, k.redact)
		}
	}
	switch tail, archived := s.Stored.Log(), s.Stored.LogIn != (run.Archive{}); {
	case tail == "" && !archived:
		return false, ErrNoLog
	case !archived, tail != "" && !s.Stored.Partial:
		_, err := io.WriteString(w, tail)
		return !s.Stored.Partial, err
	}
	stored := k.open(ctx)
	defer stored.close()
	from, err := stored.archive(s.Stored.LogIn)
	if err != nil {
		return false, err
	}
	log, err := from.Log()
	if err != nil {
		return false, fmt.Errorf("%w: %w", archive.ErrDamaged, err)
	}
	defer log.Close()
	_, err = io.Copy(w, log)
	return true, err
}
