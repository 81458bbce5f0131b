package cases

import (
	"fmt"
	"maps"
	"testing/fstest"

	"docket/playbooks/run"
)

// diff returns the files of a mocked step that has failed, with a diff that names what it has changed.
func (m mock) diff() run.Result {
	if len(m.Changed) == 0 {
		return run.Result{}
	}
	files := fstest.MapFS{run.DiffFile: {}}
	for _, path := range m.Changed {
		files[run.DiffFile].Data = fmt.Appendf(files[run.DiffFile].Data, "diff --git a/%s b/%[1]s\n", path)
	}
	if own, ok := m.leave(run.Result{}).Yield.(mockedFiles); ok {
		maps.Copy(files, own.FS.(fstest.MapFS))
	}
	return run.Result{Yield: mockedFiles{files}}
}
