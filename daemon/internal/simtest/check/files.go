package check

import (
	"archive/zip"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"docket/clickup/clickupsim"
)

// Stored is what a record says of a step's files and log.
type Stored struct {
	Files          []File // nil if the list is in an attachment
	FilesIn, LogIn struct{ SHA256 string }
}

// File is a step's file, or one that a question links.
type File struct{ Name, SHA256 string }

// archive is an attachment with files and a log, opened.
type archive struct {
	attached change
	entries  map[string][]byte
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// files returns the hash of each of an archive's files, by name.
func (x archive) files() map[string]string {
	all := map[string]string{}
	for entry, content := range x.entries {
		if name, ok := strings.CutPrefix(entry, "files/"); ok {
			all[name] = hashOf(content)
		}
	}
	return all
}

// decryptStream follows docs/records.md and the specification of DARE 2.0.
func (k *keyring) decryptStream(box []byte) (plain []byte, _ error) {
	i := slices.IndexFunc(k.secrets, func(secret string) bool {
		return bytes.HasPrefix(box, []byte(hex.EncodeToString(subkey(secret, "id")[:4])))
	})
	if i < 0 || len(box) < 24 {
		return nil, errors.New("it is no stream under a known key")
	}
	block, _ := aes.NewCipher(hmacOf(subkey(k.secrets[i], "stream"), string(box[8:24]))) // The key has 32 bytes.
	gcm, _ := cipher.NewGCM(block)
	for box, n := box[24:], uint32(0); len(box) > 32; n++ {
		header, size := box[:16], int(binary.LittleEndian.Uint16(box[2:]))+1+gcm.Overhead()
		nonce := slices.Clone(header[4:])
		binary.LittleEndian.PutUint32(nonce[8:], binary.LittleEndian.Uint32(nonce[8:])^n)
		var err error
		plain, err = gcm.Open(plain, nonce, box[16:min(16+size, len(box))], header[:4])
		if last := header[4]&0x80 != 0; err != nil || last {
			return plain, err
		}
		box = box[16+size:]
	}
	return nil, errors.New("the stream is cut short")
}

// readArchive takes an attachment in if it is an archive, and returns all that it holds.
func (h *History) readArchive(c change, box []byte) (content []byte, _ error) {
	plain, err := h.keys.decryptStream(box)
	if err != nil {
		return nil, err
	}
	z, err := zip.NewReader(bytes.NewReader(plain), int64(len(plain)))
	if err != nil {
		return nil, err
	}
	x := archive{c, map[string][]byte{}}
	for _, f := range z.File {
		if x.entries[f.Name], err = fs.ReadFile(z, f.Name); err != nil {
			return nil, err
		}
		content = append(append(content, f.Name...), x.entries[f.Name]...)
	}
	if first, known := h.archives[hashOf(box)]; !known || first.attached.Task.ID != x.attached.Task.ID {
		h.archives[hashOf(box)] = x // A write that lands late is only a second copy.
	}
	return content, nil
}

// files checks that what a step has left is stored before a record names it, and is what
// later steps and approvers get.
func (a *audit) files() {
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			for _, s := range t.to.Run.Steps {
				a.storedFirst(t.to, s)
				a.linked(c, t.to, s)
				if s.Status == "succeeded" && t.from != nil && t.from.Run.Step(s.Path).Status != s.Status {
					a.keptWhole(c, t.to, s)
				}
			}
		}
		for _, call := range c.calls {
			a.handed(c, call)
		}
	}
}

func (a *audit) storedFirst(r *Record, s Step) {
	for _, name := range []string{s.Stored.FilesIn.SHA256, s.Stored.LogIn.SHA256} {
		x, known := a.archives[name]
		if name != "" && (!known || x.attached.Seq > r.Change.Seq || x.attached.Task.ID != r.Ticket()) {
			a.flag(KeepsFiles, r.Change.Moment, "%s of %s names an archive that was not on its ticket before", s.Path, r.Run)
		}
	}
	held := a.archives[s.Stored.FilesIn.SHA256].files()
	if s.Stored.Files != nil && (len(held) != len(s.Stored.Files) ||
		slices.ContainsFunc(s.Stored.Files, func(f File) bool { return held[f.Name] != f.SHA256 })) {
		a.flag(KeepsFiles, r.Change.Moment, "%s of %s lists other files than its archive holds", s.Path, r.Run)
	}
}

// keptWhole checks that a step has succeeded with the files that its last call has left.
func (a *audit) keptWhole(c *course, r *Record, s Step) {
	for _, call := range slices.Backward(c.calls) {
		if call.Step != s.Path || call.Outcome != Done || call.Ended.Seq > r.Change.Seq || c.isCheck(call) {
			continue
		}
		if !maps.Equal(call.Left, a.archives[s.Stored.FilesIn.SHA256].files()) && r.Epoch < a.amnesia(c) {
			a.flag(KeepsFiles, r.Change.Moment, "%s of %s has succeeded without the files that it left", s.Path, r.Run)
		}
		return
	}
}

// handed checks that a script finds the files of the steps in its input, and no others.
func (a *audit) handed(c *course, call *Call) {
	r, spec := c.at(call.Began), a.playbook(call.Playbook).step(call.Step)
	if r == nil || spec == nil || spec.Run == nil {
		return
	}
	want, got := map[string]string{}, maps.Clone(call.Files)
	for _, id := range slices.Concat(spec.Input.From, spec.Input.Optional) {
		from := r.Run.nearest(call.Step, id)
		if id == "previous" && from.Path == "" {
			maps.Copy(want, a.previousFiles(c, r, call.Step))
		}
		for _, s := range r.Run.Steps {
			below, ok := strings.CutPrefix(s.Path, from.Path)
			if !ok || from.Path == "" || from.Status == "skipped" || below != "" && !strings.ContainsAny(below[:1], ".[") {
				continue
			}
			folders := strings.FieldsFunc(below, func(c rune) bool { return strings.ContainsRune(".[]", c) })
			for name, hash := range a.archives[s.Stored.FilesIn.SHA256].files() {
				want[path.Join("in", id, path.Join(folders...), name)] = hash
			}
		}
	}
	maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, "out/") })
	if !maps.Equal(want, got) {
		a.flag(KeepsFiles, call.Began, "%s found the files %v, and its input has %v", call, got, want)
	}
}

// nearest returns the step that the one at a path means by an id, or the zero Step.
func (r *Run) nearest(at, id string) Step {
	for dot := len(at); dot >= 0; {
		dot = strings.LastIndexByte(at[:dot], '.')
		if s := r.Step(at[:dot+1] + id); s.Path != "" {
			return s
		}
	}
	for _, s := range r.Steps { // It may be in a group that has ended.
		if strings.HasSuffix(s.Path, "."+id) {
			return s
		}
	}
	return Step{}
}

// linked checks that a question names each of its files, that people could read it by then,
// and that it is one of the run's.
func (a *audit) linked(c *course, r *Record, s Step) {
	if !s.Wait.asks() {
		return
	}
	for _, f := range s.Wait.Files {
		readable := slices.ContainsFunc(c.ticket.states, func(state change) bool {
			return state.Kind == clickupsim.Attached && state.Detail == f.Name && state.Seq < r.Change.Seq &&
				hashOf(state.Task.Attachments[len(state.Task.Attachments)-1].Data) == f.SHA256
		})
		stored := slices.ContainsFunc(r.Run.Steps, func(maker Step) bool {
			return slices.Contains(slices.Collect(maps.Values(a.archives[maker.Stored.FilesIn.SHA256].files())), f.SHA256)
		})
		if !readable || !stored || !strings.Contains(r.Text, f.SHA256[:12]) {
			a.flag(Approved, r.Change.Moment, "%s of %s asks about %s, which people cannot read as it is stored", s.Path, r.Run, f.Name)
		}
	}
}

// askedFor reports whether an attachment is a log that somebody has asked for on its ticket.
func (a *audit) askedFor(c change) bool {
	return strings.HasSuffix(c.Detail, ".log.txt") && slices.ContainsFunc(a.messages, func(m *message) bool {
		return m.says("log") && m.posted.Task.ID == c.Task.ID && m.posted.Seq < c.Seq
	})
}

// shownLogs checks that no log of a confidential run is attached readably.
func (a *audit) shownLogs() {
	for _, c := range a.runs {
		r := c.last().Run
		prefix := "run-" + strconv.Itoa(r.Number) + "-"
		twin := slices.ContainsFunc(c.ticket.runs, func(o *course) bool { return o != c && o.last().Run.Number == r.Number })
		for _, state := range c.ticket.states {
			if r.Confidential && !twin && state.Kind == clickupsim.Attached && strings.HasPrefix(state.Detail, prefix) {
				a.flag(NoSecrets, state.Moment, "%s is confidential, and its log is attached as %s", r, state.Detail)
			}
		}
	}
}

// stoodBy reports whether a step has escalated for want of its files since a moment. A retry
// then takes the same attempt up again.
func (c *course) stoodBy(path string, since moment) bool {
	return slices.ContainsFunc(c.records, func(r *Record) bool {
		return r.Change.Seq > since.Seq && r.Run.Step(path).Trouble.Resume.Stage != ""
	})
}

// storedLate checks that a step which has done its work does not begin again straight from
// waiting for storage.
func (a *audit) storedLate() {
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			for _, s := range t.to.Run.Steps {
				if t.from == nil {
					continue
				}
				if was := t.from.Run.Step(s.Path); was.Trouble.Resume.Stage == "store" && s.Attempt > was.Attempt {
					a.flag(KeepsFiles, t.to.Change.Moment, "%s of %s ran again because its files were not stored", s.Path, t.to.Run)
				}
			}
		}
	}
}
