package kinds

import (
	"docket/internal/text"
	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// The most that a model is shown of files, all of which are in memory then. A provider can
// take less.
const (
	maxShownText   = run.MaxOutput
	maxShownImages = 40 << 20
)

// shownFiles returns the files of a model's input, without their content.
func shownFiles(refs []run.FileRef) (files []llm.File, _ error) {
	var textBytes, imageBytes int64
	for _, ref := range refs {
		refuse := func(reason string) error {
			return &step.Failure{Reason: reason, Detail: "the file is " + ref.Name, Final: true}
		}
		switch ref.Type {
		case "":
			return nil, refuse("a model reads only text in UTF-8 and PNG, JPEG, GIF or WebP images; " +
				"have a script in between copy those from $DOCKET_IN to $DOCKET_OUT")
		case run.TextFile:
			textBytes += ref.Size
		default:
			imageBytes += ref.Size
		}
		switch {
		case textBytes > maxShownText:
			return nil, refuse("a model can be given " + text.Size(maxShownText) + " of text files; have a script pick what it needs")
		case imageBytes > maxShownImages:
			return nil, refuse("a model can be given " + text.Size(maxShownImages) + " of images; have a script pick some, or scale them down")
		}
		files = append(files, llm.File{StepFile: ref.StepFile})
	}
	return files, nil
}
