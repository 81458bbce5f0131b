package modelloop

import (
	"errors"
	"fmt"
	"io"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// readFiles returns the files that an effect's model is shown. Its step has bounded their size.
func readFiles(e run.Effect) (files []llm.File, _ error) {
	for _, ref := range e.Files {
		if e.Open == nil {
			return nil, errors.New("this docket keeps no files")
		}
		file, err := e.Open(ref)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref.Name, err)
		}
		files = append(files, llm.File{StepFile: ref.StepFile, Data: data})
	}
	return files, nil
}
