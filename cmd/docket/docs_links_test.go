package main

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// TestDocsLinks follows every link of the manual to its file and heading, and finds each
// page from the README.
func TestDocsLinks(t *testing.T) {
	readme := filepath.Join(repository, "README.md")
	pages, _ := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	examples, _ := filepath.Glob(filepath.Join(repository, "playbooks", "examples", "*", "*.md"))
	var listed []string
	for _, page := range slices.Concat([]string{readme}, pages, examples) {
		links, _ := outlineOf(t, page)
		for _, link := range links {
			target := page
			if link.Path != "" {
				target = filepath.Join(filepath.Dir(page), link.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is not there", page, link)
				continue
			}
			if page == readme {
				listed = append(listed, target)
			}
			if link.Fragment == "" {
				continue
			}
			if _, anchors := outlineOf(t, target); !slices.Contains(anchors, link.Fragment) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
	}
	for _, page := range pages {
		if !slices.Contains(listed, page) {
			t.Errorf("the README does not lead to %s", page)
		}
	}
}

var notInAnchors = regexp.MustCompile(`[^\pL\d _-]`)

// outlineOf returns a page's links within the repository, and the anchors of its headings.
func outlineOf(t *testing.T, page string) (links []*url.URL, anchors []string) {
	source, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	visit := func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		var destination []byte
		switch n := n.(type) {
		case *ast.Heading:
			title := notInAnchors.ReplaceAllString(strings.ToLower(string(n.Lines().Value(source))), "")
			anchors = append(anchors, strings.ReplaceAll(title, " ", "-"))
		case *ast.Link:
			destination = n.Destination
		case *ast.Image:
			destination = n.Destination
		}
		link, err := url.Parse(string(destination))
		if err == nil && entering && destination != nil && link.Scheme == "" {
			links = append(links, link)
		}
		return ast.WalkContinue, err
	}
	if err := ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), visit); err != nil {
		t.Fatal(err)
	}
	return links, anchors
}
