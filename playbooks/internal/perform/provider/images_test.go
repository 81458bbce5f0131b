package provider

import (
	"strings"
	"testing"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/talk"
	"docket/playbooks/run"
)

// The other APIs get their images in a script of the real binary.
func TestImagesInTheResponsesAPI(t *testing.T) {
	image := talk.File{StepFile: run.StepFile{Name: "shot", Type: "image/gif"}, Data: []byte("GIF")}
	got := string(eval.Encode(responsesItems(talk.Message{Text: "look", Files: []talk.File{image}})))
	want := `[{"text":"look","type":"input_text"},{"detail":"auto","image_url":"data:image/gif;base64,R0lG","type":"input_image"}]`
	if !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}
