package provider

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

func TestImageLimits(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":"no eyes"}`, http.StatusBadRequest)
	}))
	defer server.Close()
	const sent = "answered 400: no eyes; check that the model takes the images that it was sent: 1.png"
	for _, c := range []struct {
		provider     string
		count, width int
		size         int64
		want         string
	}{
		{run.Anthropic, 20, 8000, 1e6, sent + ", 2.png"},
		{run.Anthropic, 100, 2000, 100, "10.png, 90 more"},
		{run.Anthropic, 1, 8001, 100, "1.png has 8001 × 1 pixels, and the provider takes 8000 a side;"},
		{run.Anthropic, 21, 2001, 100, "takes 2000 a side among more than 20 images"},
		{run.Anthropic, 101, 1, 100, "101.png is one image more than the 100"},
		{run.Anthropic, 1, 1, 5 << 20, "1.png has 5 MiB, and the provider takes 3.8 MiB"},
		{run.Anthropic, 8, 1, 3e6, "8.png brings the images to"},
		{run.OpenAI, 1, 8001, 5 << 20, sent},
		{run.OpenAI, 1, 1, 21e6, "1.png has 20 MiB"},
		{run.Ollama, 1, 8001, 21e6, sent},
	} {
		var data bytes.Buffer
		if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, c.width, 1))); err != nil {
			t.Fatal(err)
		}
		m := llm.Message{Text: "look"}
		for i := range c.count {
			file := run.StepFile{Name: fmt.Sprint(i+1, ".png"), Type: "image/png", Size: c.size}
			m.Files = append(m.Files, llm.File{StepFile: file, Data: data.Bytes()})
		}
		p := run.Provider{Type: c.provider, URL: server.URL}
		_, err := New(nil).Ask(t.Context(), p, Request{Model: "m", Messages: []llm.Message{m}})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
