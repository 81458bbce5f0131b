package perform

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"docket/internal/text"
	"docket/playbooks/internal/archive"
	"docket/playbooks/run"
)

// Files and logs travel to another machine and back as archives. The docket there knows no
// secrets, so the one here holds what comes back to the rules again.

// errNoRoom is for files that a parcel or a receipt cannot take.
var errNoRoom = errors.New("no room")

// maxSent bounds the memory for a parcel's files. A Remote may take less.
const maxSent = 16 << 20

// bounded is a buffer that refuses to grow past a size.
type bounded struct {
	data []byte
	room int
}

func (b *bounded) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.room {
		return 0, errNoRoom
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func openArchive(data []byte) (*archive.Reader, error) {
	return archive.Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// packFiles returns the files that an effect reads, or nil if there are none.
func packFiles(e run.Effect) ([]byte, error) {
	if len(e.Files) == 0 {
		return nil, nil
	}
	packed := &bounded{room: maxSent}
	err := archive.Repack(packed, e.Files, e.Open)
	if errors.Is(err, errNoRoom) {
		err = fmt.Errorf("the files of its input are over the %s, compressed, that a runner can be sent; "+
			"have the script fetch what is large, or give the step runner: local", text.Size(maxSent))
	}
	return packed.data, err
}

// unpackFiles lets an effect open the files that have come with it.
func unpackFiles(e *run.Effect, packed []byte) error {
	if packed == nil {
		return nil
	}
	files, err := openArchive(packed)
	e.Open = func(ref run.FileRef) (fs.File, error) { return files.Open(archive.RepackedName(ref)) }
	return err
}

// encloseFiles adds what a step has yielded to a receipt, and then its log if there is room.
func (r *receipt) encloseFiles(e run.Effect, result run.Result, log *archive.Log, room int) {
	r.FileFault = result.FileFault
	if result.Yield != nil {
		defer result.Yield.Close()
		packed := &bounded{room: room}
		_, err := archive.Write(packed, archive.Content{Files: result.Yield}, archive.Rules{Limit: e.FileLimit})
		if errors.Is(err, errNoRoom) {
			err = fmt.Errorf("it ran to its end, but its files are over the %s, compressed, that a runner can send back; "+
				"have the script upload what is large, or give the step runner: local", text.Size(int64(room)))
		}
		if fault, ok := errors.AsType[*run.FileFault](err); ok {
			r.FileFault = fault
		} else if err != nil {
			r.FileFault = &run.FileFault{Kind: run.FilesRefused, Reason: err.Error()}
		} else {
			r.Files, room = packed.data, room-len(packed.data)
		}
	}
	if packed := (&bounded{room: room}); e.Logs != run.NoLogs && log.Size() > 0 {
		_, err := archive.Write(packed, archive.Content{Log: log.Export}, archive.Rules{})
		if r.LogCut = err != nil; err == nil {
			r.Printed = packed.data
		}
	}
}

// received is the files of a receipt.
type received struct{ fs.FS }

func (received) Close() error { return nil }

// handOver gives the host the files and the log in a receipt, as if they had been made here.
func (r *receipt) handOver(e run.Effect, result *run.Result) error {
	result.FileFault = r.FileFault
	if r.Files != nil {
		files, err := openArchive(r.Files)
		if err != nil {
			return err
		}
		result.Yield = received{files}
	}
	var log io.Reader = strings.NewReader("")
	switch {
	case r.LogCut:
		log = strings.NewReader("[… only the end of the log could be sent back from the runner …]\n" + r.Log)
	case r.Printed != nil:
		printed, err := openArchive(r.Printed)
		if err == nil {
			log, err = printed.Log()
		}
		if err != nil {
			return err
		}
	}
	if e.Print == nil {
		return nil
	}
	_, err := io.Copy(e.Print, log)
	return err
}
