package provider

import (
	"strings"
	"testing"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// The other APIs get their images in a script of the real binary.
func TestImagesInTheResponsesAPI(t *testing.T) {
	image := llm.File{StepFile: run.StepFile{Name: "shot", Type: "image/gif"}, Data: []byte("GIF")}
	got := string(eval.Encode(responsesItems(llm.Message{Text: "look", Files: []llm.File{image}})))
	want := `[{"text":"look","type":"input_text"},{"detail":"auto","image_url":"data:image/gif;base64,R0lG","type":"input_image"}]`
	if !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}
