package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/strict"
)

var (
	reference     = lazy.Regexp(`\$\$\{|\$\{[^}]*\}?`)
	bareReference = lazy.Regexp(`^\$[A-Z_]+$`)
	identifier    = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// absent is the error for a reference that another machine may well resolve.
type absent struct{ error }

// lacks reports what this machine does not have, and another may.
func (l *loader) lacks(at strict.Pos, message string) {
	if l.lenient {
		l.Faults.Warn(warning.UnsetVariable, at, "%s", message)
	} else {
		l.Faults.Errorf(at, "%s", message)
	}
}

// expand replaces the references in one value. What they bring in is not
// searched for more.
func (l *loader) expand(text string, at strict.Pos) (string, bool) {
	fail := func(err error) {
		if _, elsewhere := errors.AsType[absent](err); elsewhere {
			l.lacks(at, err.Error())
		} else {
			l.Faults.Errorf(at, "%v", err)
		}
		l.unresolved[at] = true
	}
	if bareReference.MatchString(text) {
		fail(errors.New("a variable needs braces; write it as ${NAME}"))
	}
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		value, err := l.resolve(ref)
		if err != nil {
			fail(err)
		}
		return value
	})
	return text, !l.unresolved[at]
}

func (l *loader) resolve(ref string) (string, error) {
	if ref == "$${" {
		return "${", nil
	}
	name, closed := strings.CutSuffix(ref[len("${"):], "}")
	if path, ok := strings.CutPrefix(name, "file:"); ok && closed && strings.TrimSpace(path) != "" {
		return l.fromFile(l.beside(strings.TrimSpace(path)))
	}
	if !closed || !identifier.MatchString(name) {
		return "", errors.New("this reference cannot be read; write ${NAME} or ${file:PATH}, or $${ for the characters themselves")
	}
	if value := cmp.Or(os.Getenv(name), l.dotenv[name]); value != "" {
		return value, nil
	}
	return "", absent{fmt.Errorf("the variable %s is not set, or empty; export it, or add a line %s=… to %s", name, name, l.beside(dotenvName))}
}

func (l *loader) fromFile(path string) (string, error) {
	data, err := l.source(path)
	if err != nil {
		return "", absent{fmt.Errorf("%s cannot be read (%w); put the value in that file, or correct the path, which starts beside this file", path, err)}
	}
	text, faults := strict.Text(path, data)
	if faults.Failed() {
		return "", fmt.Errorf("%s is not text of at most %d MiB; encode a binary secret as base64", path, strict.MaxSize>>20)
	}
	// An editor ends a line that nobody means as part of a token. A value of
	// several lines keeps its end, without which ssh refuses a key.
	if line := strings.TrimSpace(text); !strings.Contains(line, "\n") {
		text = line
	}
	if text == "" {
		return "", absent{fmt.Errorf("%s is empty; put the value in it", path)}
	}
	return text, nil
}

// quotations match the messages of strict that quote a stretch of the file, which
// after a slip of the hand can be a secret.
var quotations = []struct {
	pattern lazy.Pattern
	without string
}{
	{lazy.Regexp(`(must be a mapping.*?), not ".*"$`), "$1; put a blank after each colon"},
	{lazy.Regexp(`^"(\w*).*" is read as a key`), `"$1…" is read as a key`},
	{lazy.Regexp(`^unknown key "(\w*)[ :=][^"]*"`), `unknown key "$1…"`},
	{lazy.Regexp(`^YAML drops ".*" as a comment`), "YAML drops the rest of this line as a comment"},
}

func discreet(faults strict.Faults) strict.Faults {
	for i := range faults {
		for _, q := range quotations {
			faults[i].Message = q.pattern.ReplaceAllString(faults[i].Message, q.without)
		}
	}
	return faults
}
