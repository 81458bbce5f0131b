package provider

import (
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
)

// Each API has its own way to put images beside the text of a message.

type anthropicSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

func anthropicImages(m llm.Message) (blocks []anthropicBlock) {
	for _, image := range m.Images() {
		blocks = append(blocks, anthropicBlock{Type: "image", Source: &anthropicSource{"base64", image.Type, image.Base64()}})
	}
	return blocks
}

func withChatImages(said fields, m llm.Message) fields {
	return withParts(said, m, "text", func(image llm.File) fields {
		return fields{"type": quoted("image_url"), "image_url": eval.Encode(fields{"url": quoted(image.URL())})}
	})
}

func withResponsesImages(said fields, m llm.Message) fields {
	return withParts(said, m, "input_text", func(image llm.File) fields {
		return fields{"type": quoted("input_image"), "image_url": quoted(image.URL()), "detail": quoted("auto")}
	})
}

// withParts turns the content of a message that has images into a list of parts.
func withParts(said fields, m llm.Message, textType string, part func(llm.File) fields) fields {
	parts := []fields{{"type": quoted(textType), "text": said["content"]}}
	for _, image := range m.Images() {
		parts = append(parts, part(image))
	}
	if len(parts) > 1 {
		said["content"] = eval.Encode(parts)
	}
	return said
}

func withOllamaImages(said fields, m llm.Message) fields {
	var images []string
	for _, image := range m.Images() {
		images = append(images, image.Base64())
	}
	if images != nil {
		said["images"] = eval.Encode(images)
	}
	return said
}
