package llm

import (
	"encoding/base64"
	"fmt"
	"strings"

	"docket/playbooks/run"
)

// imageTokens is about the most that providers count for an image, which they scale down.
const imageTokens = 2000

// File is a text or an image that a model is shown with a message. It is no part of the
// stored conversation, since it is stored with the step that made it.
type File struct {
	run.StepFile
	Data []byte // nil where only its size matters
}

// IsImage reports whether the file is shown beside the message's text, and not in it.
func (f File) IsImage() bool { return f.Type != run.TextFile }

// Base64 returns the file's content as the APIs take it.
func (f File) Base64() string { return base64.StdEncoding.EncodeToString(f.Data) }

// URL returns the file as a data URL.
func (f File) URL() string { return "data:" + f.Type + ";base64," + f.Base64() }

func (f File) tokens() int {
	if f.IsImage() {
		return framing + imageTokens
	}
	return framing + estimate(f.Name) + int(f.Size/2)
}

// Images returns the images among a message's files.
func (m Message) Images() (images []File) {
	for _, f := range m.Files {
		if f.IsImage() {
			images = append(images, f)
		}
	}
	return images
}

// Spelled returns the message's text, followed by its text files and the names of its
// images. No file can end its own marked part.
func (m Message) Spelled() string {
	parts := []string{m.Text}
	marks := strings.NewReplacer("</file", `<\/file`)
	for _, f := range m.Files {
		name := marks.Replace(fmt.Sprintf("%q", f.Name))
		if f.IsImage() {
			parts = append(parts, "<image name="+name+"/>")
		} else {
			parts = append(parts, "<file name="+name+">\n"+marks.Replace(string(f.Data))+"\n</file>")
		}
	}
	return strings.Join(parts, "\n")
}
