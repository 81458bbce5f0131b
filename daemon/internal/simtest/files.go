package simtest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing/fstest"

	"docket/playbooks/run"
)

type yield struct{ fstest.MapFS }

func (yield) Close() error { return nil }

// leave returns the files of an act. Each holds the effect's key, so no two attempts leave
// the same, and RUN in a name stands for the run's id.
func (a Act) leave(e run.Effect) yield {
	files := fstest.MapFS{}
	for name := range strings.FieldsFuncSeq(a.Files, func(r rune) bool { return r == ',' }) {
		files[strings.ReplaceAll(name, "RUN", e.Run)] = &fstest.MapFile{Data: []byte(name + " of " + e.Key + a.Content)}
	}
	return yield{files}
}

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// hashes returns the SHA-256 of each of a result's files, by name.
func hashes(r run.Result) map[string]string {
	all := map[string]string{}
	if y, ok := r.Yield.(yield); ok {
		for name, file := range y.MapFS {
			all[name] = hashOf(file.Data)
		}
	}
	return all
}

// readFiles returns the SHA-256 of what an effect finds in each of its files, by name.
func readFiles(e run.Effect) map[string]string {
	all := map[string]string{}
	for _, ref := range e.Files {
		file, err := e.Open(ref)
		if err != nil {
			continue // The checker misses it.
		}
		data, _ := io.ReadAll(file) // And it sees if this is not all.
		all[ref.Name] = hashOf(data)
		_ = file.Close()
	}
	return all
}
