package kinds

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/strict"
)

// strictShell runs the script in $1 so that it stops at the first command that fails,
// also inside a pipe. The sh of Debian 12 and Ubuntu 24.04 cannot see into a pipe, so
// there bash plays sh. The choice is made in the script, since that may run on another machine.
const strictShell = `if (set -o pipefail) 2>/dev/null; then set -o pipefail
elif bash=$(command -v bash || command -pv bash); then exec "$bash" --posix -e -o pipefail -c "$1" sh
fi
set -e; eval "shift; $1"`

// lintScript warns of a script that does not do what its author would see it do by hand.
func lintScript(n *strict.Node, isStrict bool, faults *strict.Faults) {
	const longest = 64 << 10 // the parser recurses, and has no limit of its own
	if len(n.Text) > longest {
		return
	}
	script, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(n.Text), "")
	warn := func(name warning.Name, at syntax.Pos, format string, args ...any) {
		faults.Warn(name, n.Within(int(at.Offset())), format, args...)
	}
	const onlyBash = "sh runs this script, and %s may need bash; do without, or write run: [bash, -ec, SCRIPT]"
	if other, ok := errors.AsType[syntax.LangError](err); ok {
		warn(warning.NeedsBash, other.Pos, onlyBash, other.Feature)
	} else if broken, ok := errors.AsType[syntax.ParseError](err); ok {
		warn(warning.ScriptSyntax, broken.Pos, "sh may not be able to read this script: %s", broken.Text)
	}
	if err != nil {
		return
	}

	stopsFrom := uint(len(n.Text))
	for node := range syntax.Preorder(script) {
		words := commandWords(node)
		switch name := words[0]; {
		case name == "source":
			warn(warning.NeedsBash, node.Pos(), onlyBash, name)
		case name == "set" && slices.Contains(words, "pipefail") && !isStrict:
			warn(warning.NeedsBash, node.Pos(),
				"not every sh has pipefail, and one without it stops here; write shell: strict in its place")
		case name == "tee" && !isStrict && strings.HasSuffix(strings.TrimSpace(n.Text[:node.Pos().Offset()]), "|"):
			warn(warning.HiddenFailure, node.Pos(),
				"tee hides a failure of the command before it, even after set -e; add shell: strict")
		}
		if words[0] == "set" && slices.ContainsFunc(words, errexit.MatchString) {
			stopsFrom = min(stopsFrom, node.Pos().Offset())
		}
	}
	if s := overlooked(script.Stmts, false); s != nil && !isStrict && s.Pos().Offset() < stopsFrom {
		warn(warning.HiddenFailure, s.Pos(),
			"if this command fails, the script goes on and can still pass; add shell: strict, or start with set -e")
	}
}

// errexit matches an argument of set by which the author has decided, either way.
var errexit = lazy.Regexp(`^([-+][a-z]*e[a-z]*|errexit)$`)

// commandWords returns the words of a simple command, with "" for each that is computed. It
// returns one such word for any other node.
func commandWords(node syntax.Node) []string {
	call, ok := node.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return []string{""}
	}
	var words []string
	for _, arg := range call.Args {
		words = append(words, arg.Lit())
	}
	return words
}

// overlooked returns the first command whose failure only set -e would notice. followed
// says whether more of the script comes after these statements.
func overlooked(stmts []*syntax.Stmt, followed bool) *syntax.Stmt {
	for i, s := range stmts {
		last := i == len(stmts)-1
		if s.Background || s.Negated || !last && readsStatus(stmts[i+1]) {
			continue
		}
		if found := overlookedIn(s, followed || !last); found != nil {
			return found
		}
	}
	return nil
}

func overlookedIn(s *syntax.Stmt, followed bool) (found *syntax.Stmt) {
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		if followed && canFail(c) {
			found = s
		}
	case *syntax.BinaryCmd: // set -e looks only at the last of its commands
		found = overlookedIn(c.Y, followed)
	case *syntax.Block:
		found = overlooked(c.Stmts, followed)
	case *syntax.Subshell:
		found = overlooked(c.Stmts, followed)
	case *syntax.ForClause:
		found = overlooked(c.Do, true)
	case *syntax.WhileClause:
		found = overlooked(c.Do, true)
	case *syntax.IfClause:
		for ; c != nil && found == nil; c = c.Else {
			found = overlooked(c.Then, followed)
		}
	case *syntax.CaseClause:
		for i := 0; i < len(c.Items) && found == nil; i++ {
			found = overlooked(c.Items[i].Stmts, followed)
		}
	}
	return found
}

// dependable are the commands that are not worth a warning: they hardly fail, or end the script.
var dependable = strings.Fields(": break continue echo exec exit export printf return set shift sleep trap true umask unset")

func canFail(c *syntax.CallExpr) bool {
	if len(c.Args) > 0 {
		return !slices.Contains(dependable, path.Base(c.Args[0].Lit()))
	}
	return holds(c, func(*syntax.CmdSubst) bool { return true })
}

// readsStatus reports whether a statement looks at how the one before it ended.
func readsStatus(s *syntax.Stmt) bool {
	return holds(s, func(p *syntax.ParamExp) bool { return p.Param != nil && p.Param.Value == "?" })
}

// holds reports whether there is a node of type N in root that f accepts.
func holds[N syntax.Node](root syntax.Node, f func(N) bool) bool {
	for node := range syntax.Preorder(root) {
		if n, ok := node.(N); ok && f(n) {
			return true
		}
	}
	return false
}
