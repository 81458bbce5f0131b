package agentix

import (
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/strict"
)

// section is the text under one "## Agent: ID".
type section struct {
	pos  strict.Pos
	text string
}

var (
	rule         = lazy.Regexp(`^---[ \t]*$`)
	agentHeading = lazy.Regexp(`(?i)^##\s+agent:\s*(\S.*?)\s*$`)
)

// split returns a file's YAML, and the instructions by step. Files that are only
// YAML have no sections.
func split(name, source string, faults *strict.Faults) (*strict.Node, map[string]section) {
	lines := strings.Split(source, "\n")
	first, front, body := 1, source, len(lines)
	if open := slices.IndexFunc(lines, func(l string) bool { return strings.TrimSpace(l) != "" }); open >= 0 && rule.MatchString(lines[open]) {
		if length := slices.IndexFunc(lines[open+1:], rule.MatchString); length >= 0 {
			first, front, body = open+2, strings.Join(lines[open+1:][:length], "\n")+"\n", open+length+2
		}
	}
	root, found := strict.ParseAt(name, first, front)
	*faults = append(*faults, found...)
	if first == 1 {
		return root, nil
	}
	return root, sections(name, lines, body)
}

// sections cuts the body by lines, as openagentix does, and not as Markdown: any
// fence ends any other, and of two sections for one step the last counts.
func sections(name string, lines []string, from int) map[string]section {
	found := map[string]section{}
	id, start, fenced := "", 0, false
	end := func(at int) {
		if id != "" {
			found[id] = section{strict.Pos{File: name, Line: start, Col: 1}, strings.TrimSpace(strings.Join(lines[start:at], "\n"))}
		}
	}
	for i := from; i < len(lines); i++ {
		if trimmed := strings.TrimSpace(lines[i]); strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
			fenced = !fenced
		}
		if fenced || !strings.HasPrefix(lines[i], "## ") {
			continue
		}
		end(i)
		if id, start = "", i+1; agentHeading.MatchString(lines[i]) {
			id = strings.ToLower(agentHeading.FindStringSubmatch(lines[i])[1])
		}
	}
	end(len(lines))
	return found
}
