package config

import (
	"errors"
	"io/fs"
	"strings"
	"unicode"

	"docket/internal/lazy"
	"docket/playbooks/strict"
)

const dotenvName = ".env"

var (
	assignment   = lazy.Regexp(`^[\s\p{Zs}]*(?:export\s+)?([A-Za-z_][\w.-]*)[\t\p{Zs}]*=`)
	singleQuoted = lazy.Regexp(`^'([^']*)'[ \t]*(?:#.*)?(?:\n|$)`)
	doubleQuoted = lazy.Regexp(`^"((?s:[^"\\]|\\.)*)"[ \t]*(?:#.*)?(?:\n|$)`)
	lineComment  = lazy.Regexp(`[ \t]#.*`)
	escapes      = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\$`, "$", `\\`, `\`)
)

func (l *loader) readDotenv() {
	path := l.beside(dotenvName)
	data, err := l.source(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.lacks(strict.Pos{File: path}, "the file cannot be read ("+err.Error()+"); let this user read it, or remove it")
	}
	text, faults := strict.Text(path, data)
	l.Faults = append(l.Faults, faults...)
	l.dotenv, faults = parseDotenv(path, text)
	l.Faults = append(l.Faults, faults...)
}

// parseDotenv reads NAME=value lines. As in a shell, the last one for a name counts.
func parseDotenv(path, text string) (map[string]string, strict.Faults) {
	var faults strict.Faults
	values := map[string]string{}
	for at := (strict.Pos{File: path, Line: 1, Col: 1}); text != ""; {
		line, rest, _ := strings.Cut(text, "\n")
		trimmed := strings.TrimSpace(line)
		switch m := assignment.FindStringSubmatch(line); {
		case trimmed == "" || trimmed[0] == '#':
		case m == nil:
			faults.Errorf(at, "this line is not NAME=value; put quotes around a value of several lines, and # before a comment")
			return values, faults
		default:
			var err error
			if values[m[1]], rest, err = dotenvValue(text[len(m[0]):]); err != nil {
				at.Col += len([]rune(m[0]))
				faults.Errorf(at, "the value of %s %v", m[1], err)
				return values, faults
			}
		}
		at.Line += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return values, nil
}

// dotenvValue reads the value that text begins with, up to the end of its last line.
func dotenvValue(text string) (value, rest string, err error) {
	start := strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
	if m := singleQuoted.FindStringSubmatch(start); m != nil {
		return m[1], start[len(m[0]):], nil
	}
	if m := doubleQuoted.FindStringSubmatch(start); m != nil {
		return escapes.Replace(m[1]), start[len(m[0]):], nil
	}
	switch {
	case strings.IndexAny(start, `'"`) == 0:
		return "", "", errors.New("opens a quote that does not close at the end of a line; close it there")
	case strings.IndexAny(start, "“”„‘’‚«»") == 0:
		return "", "", errors.New(`is in curly quotes; use straight ones ("), or none`)
	}
	line, rest, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(lineComment.ReplaceAllString(line, "")), rest, nil
}
