package replay

import (
	"context"
	"slices"
	"unicode/utf8"

	"docket/internal/text"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// The largest files that are fetched: for a replay, and to be printed.
const (
	maxFetched = 16 << 20
	maxPrinted = 16 << 10
)

// readsFiles reports whether any expression can tell a file from its stand-in.
func readsFiles(stage *cases.Stage) bool {
	return slices.ContainsFunc(stage.Steps(), func(s *machine.Step) bool {
		return slices.ContainsFunc(s.Paths, func(p eval.Path) bool { return slices.Contains(p, "files") })
	})
}

// fetch reads the wanted files of all attempts. For one that it cannot, a stand-in has to do.
func (s *source) fetch(ctx context.Context, wanted func(run.FileRef) bool) {
	for path, attempts := range s.attempts {
		for _, ref := range run.FilesOf(attempts, path) {
			if s.Read == nil || ref.Size == 0 || s.files[ref.SHA256] != "" || !wanted(ref) {
				continue
			}
			if data, err := s.Read(ctx, ref); err == nil && (!s.printed || utf8.Valid(data)) {
				s.files[ref.SHA256] = string(data)
			}
		}
	}
}

// filesOf returns the files that an attempt has left, by name.
func (s *source) filesOf(a run.Step) (files map[string]string) {
	for _, ref := range run.FilesOf([]run.Step{a}, a.Path) {
		content, fetched := s.files[ref.SHA256]
		if !fetched && ref.Size > 0 {
			content = "(left out: " + text.Head(ref.SHA256, 12) + ")"
		} else if utf8.ValidString(content) {
			content = s.text(content)
		}
		if files == nil {
			files = map[string]string{}
		}
		files[s.text(ref.Name)] = content
	}
	return files
}
