package provider

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif"  // for its size in pixels
	_ "image/jpeg" // likewise
	_ "image/png"  // likewise
	"net/http"
	"slices"
	"strings"

	_ "golang.org/x/image/webp" // likewise

	"docket/internal/text"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// imageLimits is what an API documents that it takes. Zero is no limit.
type imageLimits struct {
	count       int
	each, total int64 // bytes
	side        int   // pixels of width or height
	crowdedSide int   // the same, among more than [crowd] images
}

const crowd = 20

// The makers count bytes in base64, which has four for every three. Anthropic's 32 MB are for
// the whole request, so 2 are left for its text. Ollama documents no limit.
var limitsByType = map[string]imageLimits{
	run.Anthropic: {count: 100, each: 5 << 20 * 3 / 4, total: 30e6 * 3 / 4, side: 8000, crowdedSide: 2000},
	run.OpenAI:    {count: 500, each: 20e6, total: 50e6 * 3 / 4},
}

func (r Request) images() (images []llm.File) {
	for _, m := range r.Messages {
		images = append(images, m.Images()...)
	}
	return images
}

// check names the first image that is past a limit.
func (l imageLimits) check(images []llm.File) error {
	side, among := l.side, ""
	if len(images) > crowd {
		side, among = l.crowdedSide, fmt.Sprintf(" among more than %d images", crowd)
	}
	var total int64
	for i, f := range images {
		total += f.Size
		size, _, _ := image.DecodeConfig(bytes.NewReader(f.Data)) // The provider judges one that is damaged.
		switch {
		case l.count > 0 && i == l.count:
			return fmt.Errorf("%s is one image more than the %d that the provider takes; "+
				"have a script pick what the model needs", f.Name, l.count)
		case l.each > 0 && f.Size > l.each:
			return fmt.Errorf("the image %s has %s, and the provider takes %s; have a script scale it down",
				f.Name, text.Size(f.Size), text.Size(l.each))
		case l.total > 0 && total > l.total:
			return fmt.Errorf("%s brings the images to %s, and the provider takes %s at once; "+
				"have a script pick some, or scale them down", f.Name, text.Size(total), text.Size(l.total))
		case side > 0 && max(size.Width, size.Height) > side:
			return fmt.Errorf("the image %s has %d × %d pixels, and the provider takes %d a side%s; "+
				"have a script scale it down", f.Name, size.Width, size.Height, side, among)
		}
	}
	return nil
}

// blameImages names a request's images in an error that they may have caused, since a
// provider knows them only by number, and a model or a gateway can have limits of its own.
func blameImages(err error, images []llm.File) error {
	const most = 10
	no, ok := errors.AsType[*setback](err)
	if !ok || len(images) == 0 {
		return err
	}
	refusals := []int{
		http.StatusBadRequest, http.StatusRequestEntityTooLarge,
		http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
	}
	if !slices.Contains(refusals, no.status) && !strings.Contains(no.said, "image") {
		return err
	}
	var names []string
	for _, f := range images[:min(len(images), most)] {
		names = append(names, f.Name)
	}
	if len(images) > most {
		names = append(names, fmt.Sprint(len(images)-most, " more"))
	}
	return fmt.Errorf("%w; check that the model takes the images that it was sent: %s", err, strings.Join(names, ", "))
}
