package format

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/strict"
)

// IsMarkdown reports whether a playbook with this name has front matter.
func IsMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

var (
	opening = lazy.Regexp(`\A\s*---[ \t]*\n`)
	closing = lazy.Regexp(`(?m)^(---|\.\.\.)[ \t]*$`)

	// Kubernetes manifests have an apiVersion too, and may lie beside a playbook.
	ours = lazy.Regexp(`(?im)^[ \t{]*["']?(apiVersion["']?\s*:.*(docket|openagentix|agenticworkflow)|kind["']?\s*:\W*Playbook)`)
)

// IsPlaybook reports whether a file is meant as a playbook, valid or not.
func IsPlaybook(name string, data []byte) bool {
	source, faults := strict.Text(name, data)
	if faults.Failed() {
		source = strings.TrimPrefix(strings.ReplaceAll(string(data), "\r", ""), "\ufeff")
	}
	if IsMarkdown(name) {
		start := opening.FindStringIndex(source)
		if start == nil {
			return false
		}
		source = closing().Split(source[start[1]:], 2)[0]
	}
	return ours.MatchString(source)
}

// parse returns a playbook's YAML. For Markdown that is its front matter, with
// the block under "## Tests" as the key tests, and each "## Step:" as instructions.
func parse(file, source string) (*strict.Node, strict.Faults) {
	if !IsMarkdown(file) {
		return strict.ParseAt(file, 1, source)
	}
	m := markdown{file: file, source: source}
	for i := range len(source) {
		if source[i] == '\n' {
			m.breaks = append(m.breaks, i)
		}
	}
	start := opening.FindStringIndex(source)
	if start == nil {
		m.faults.Errorf(m.pos(0), "a playbook in Markdown starts with its YAML between two lines of ---")
		return nil, m.faults
	}
	end := closing.FindStringIndex(source[start[1]:])
	if end == nil {
		m.faults.Errorf(m.pos(0), "the front matter never ends; add a line of --- after it")
		return nil, m.faults
	}
	root := m.yaml(start[1], source[start[1]:start[1]+end[0]])
	if tests := m.body(start[1] + end[1]); tests != nil && root != nil {
		if twice := root.Get("tests"); twice != nil {
			m.faults.Errorf(twice.Pos, "there are tests here and under ## Tests; keep them in one place")
		}
		root.Pairs = append(root.Pairs, strict.Pair{Key: &strict.Node{Pos: tests.Pos, Kind: strict.String, Text: "tests"}, Value: tests})
	}
	if root != nil {
		m.instruct(root)
	}
	return root, m.faults
}

type markdown struct {
	file     string
	source   string
	breaks   []int // the offset of each line break
	faults   strict.Faults
	sections []section
}

func (m *markdown) pos(offset int) strict.Pos {
	before, _ := slices.BinarySearch(m.breaks, offset)
	return strict.Pos{File: m.file, Line: 1 + before, Col: 1}
}

func (m *markdown) yaml(offset int, text string) *strict.Node {
	node, faults := strict.ParseAt(m.file, m.pos(offset).Line, text)
	m.faults = append(m.faults, faults...)
	return node
}

var (
	stepHeading = lazy.Regexp(`(?i)^step\s*:`)
	likeCase    = lazy.Regexp(`(?m)^[ \t-]*expect:`)
)

// body reads the sections after the front matter, and returns the test cases.
func (m *markdown) body(offset int) (tests *strict.Node) {
	body := []byte(m.source[offset:])
	inTests := false
	var open *strict.Node // a step's section, which holds all the rest until a heading ends it
	for n := outline(body).FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Heading:
			if n.Level > 2 || n.Lines().Len() == 0 {
				continue
			}
			title := string(n.Lines().Value(body))
			start := bytes.LastIndexByte(body[:n.Lines().At(0).Start], '\n') + 1
			if open != nil && !bytes.HasPrefix(bytes.TrimLeft(body[start:], " \t"), []byte("#")) {
				continue // a rule under a paragraph, which Markdown reads as a heading
			} else if open != nil {
				open.Text, open = open.Text[:len(open.Text)-len(body[start:])], nil
			}
			if inTests = strings.EqualFold(title, "Tests"); stepHeading.MatchString(title) {
				_, rest, _ := strings.Cut(m.source[offset+start:], "\n")
				open = &strict.Node{Pos: m.pos(offset + start), Kind: strict.String, Text: rest}
				m.sections = append(m.sections, section{strings.Trim(stepHeading.ReplaceAllString(title, ""), " \t\n`"), open})
			}
		case *ast.FencedCodeBlock:
			if language := strings.ToLower(string(n.Language(body))); inTests && n.Lines().Len() > 0 && (language == "" || language == "yaml" || language == "yml") {
				tests = join(tests, m.yaml(offset+n.Lines().At(0).Start, string(n.Lines().Value(body))))
			}
		}
	}
	if at := likeCase().FindIndex(body); tests == nil && at != nil {
		m.faults.Warn(warning.UnreadCase, m.pos(offset+at[0]),
			"this looks like a test case, and docket reads none here; put the cases in a yaml code block under the heading ## Tests")
	}
	return tests
}

// join adds the cases of one block: a list, a list under tests, or a single case.
func join(tests, block *strict.Node) *strict.Node {
	if block == nil || block.Kind == strict.Null {
		return tests
	}
	if inner := block.Get("tests"); inner != nil && len(block.Pairs) == 1 {
		block = inner
	}
	if tests == nil {
		tests = &strict.Node{Pos: block.Pos, Kind: strict.List}
	}
	if block.Kind == strict.List {
		tests.Items = append(tests.Items, block.Items...)
	} else {
		tests.Items = append(tests.Items, block)
	}
	return tests
}
