package board

import "testing"

func TestNoAttachmentIsShownAsAPage(t *testing.T) {
	const text = "text/plain; charset=utf-8; inline"
	for content, want := range map[string]string{
		"a log":                            text,
		"":                                 text,
		"<!doctype html><h1>A report</h1>": text,
		`<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>`: text,
		"\x89PNG\r\n\x1a\n": "image/png; inline",
		"PK\x03\x04":        "application/octet-stream; attachment",
	} {
		if kind, disposition := presentation([]byte(content)); kind+"; "+disposition != want {
			t.Errorf("%q is sent as %s; %s, want %s", content, kind, disposition, want)
		}
	}
}
