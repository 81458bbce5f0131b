package kinds

import (
	"docket/internal/text"
	"docket/playbooks/internal/step"
	"docket/playbooks/internal/talk"
	"docket/playbooks/run"
)

// The most that a model is shown of files. Every provider takes images within these.
const (
	maxShownText   = run.MaxOutput
	maxImageBytes  = 5_000_000 * 3 / 4 // 5 MB in base64
	maxShownImages = 20
)

// shownFiles returns the files of a model's input, without their content.
func shownFiles(refs []run.FileRef) (files []talk.File, _ error) {
	var textBytes, images int64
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
			images++
		}
		switch {
		case textBytes > maxShownText:
			return nil, refuse("a model can be given " + text.Size(maxShownText) + " of text files; have a script pick what it needs")
		case images > maxShownImages:
			return nil, step.Faultf("a model can be given %d images; have a script pick what it needs", maxShownImages)
		case ref.Size > maxImageBytes:
			return nil, refuse("an image for a model can have " + text.Size(maxImageBytes) + "; have a script scale it down")
		}
		files = append(files, talk.File{StepFile: ref.StepFile})
	}
	return files, nil
}
