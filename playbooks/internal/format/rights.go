package format

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
	"docket/playbooks/strict"
)

// inherit returns a step with the access, env, secrets, onInterrupt, runner and shell of
// the parallel or repeat that it is in, where it has none of its own.
func inherit(d stepDecl, parent *stepDecl) *stepDecl {
	if parent == nil {
		return &d
	}
	env, granted := map[string]*eval.Template{}, secrets{}
	maps.Copy(env, parent.Env)
	maps.Copy(env, d.Env)
	maps.Copy(granted, parent.Secrets)
	maps.Copy(granted, d.Secrets)
	d.Env, d.Secrets = env, granted
	d.Access, d.OnInterrupt = cmp.Or(d.Access, parent.Access), cmp.Or(d.OnInterrupt, parent.OnInterrupt)
	d.Runner, d.Shell = cmp.Or(d.Runner, parent.Runner), cmp.Or(d.Shell, parent.Shell)
	return &d
}

// isStrict reports whether the scripts of a step with that shell key stop at their first failure.
func (b *builder) isStrict(shell string) bool { return cmp.Or(shell, b.Shell) == "strict" }

// access settles what a step may do, and what becomes of it after a crash.
func (b *builder) access(s *machine.Step, d *stepDecl, at place) {
	if s.Access == step.Writes && s.ReadOnly {
		b.faults.Errorf(d.Access.Pos, "step %s changes a ticket or a chat, so it cannot be read-only", s.ID)
	}
	if s.Looks && d.node.Get("access") != nil && !s.ReadOnly {
		b.faults.Errorf(d.Access.Pos, "a wait looks again and again, so it cannot write; do that in a step before it")
	}
	// The scripts that check a step which cannot write may not write either.
	s.ReadOnly = s.Access == step.Reads || s.Access == step.Declared && s.ReadOnly
	switch {
	case s.Access == step.Declared:
		s.Recover = d.OnInterrupt.policy
		if s.Recover == "" && s.ReadOnly {
			s.Recover = step.Repeat
		}
		if d.OnInterrupt.probe != nil {
			s.Probe = d.OnInterrupt.probe
		}
	case d.node.Get("onInterrupt") != nil && d.group() == "":
		b.faults.Errorf(d.pos("onInterrupt"), "docket always knows how far this kind of step got; remove onInterrupt")
	}
	if b.Workspace != nil && s.Script && !s.ReadOnly && at.beside {
		b.faults.Errorf(d.node.Pos, "steps side by side share the run's one workspace; give this one access: read-only, or its parallel max: 1")
	}
}

var (
	variable = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reserved = lazy.Regexp(`^DOCKET_(STEP|RUN|PLAYBOOK|TICKET$)`)
	executed = lazy.Regexp(`^(PATH|ENV|BASH_ENV|SHELLOPTS|PS4|IFS|LD_.*|DYLD_.*|GIT_SSH_COMMAND|NODE_OPTIONS)$`)
)

// scripts gives a step's scripts their variables: its own, its probe and its checks.
func (b *builder) scripts(s *machine.Step, d *stepDecl, l step.Lint) {
	if s.Probe != nil {
		s.Probe.Check(l)
	}
	if !s.Script && s.Probe == nil && !slices.ContainsFunc(d.Checks, func(k checks.Check) bool { return k.Run != nil }) {
		b.unused(d)
		return
	}
	s.Env, s.Secrets, s.Runner = d.Env, map[string]string{}, b.runner(d.Runner)
	places := placesOf(d.node.Get("env"))
	for name, value := range d.Env {
		at := places[name]
		l.Template(value)
		if _, granted := d.Secrets[name]; granted {
			b.faults.Errorf(at, "$%s also holds a secret of this step; rename one of the two", name)
		}
		b.variable(name, value, at)
	}
	for name, secret := range d.Secrets {
		if s.Secrets[name] = secret.Value; !variable.MatchString(name) || reserved.MatchString(name) {
			b.faults.Errorf(secret.Pos, "a secret cannot be given as $%s; name its variable, as in { TOKEN: %s }", name, secret.Value)
		}
		b.secret(secret)
	}
	b.shareEnv(s, l)
}

// placesOf returns where each value of a mapping is. The mapping may be nil.
func placesOf(n *strict.Node) map[string]strict.Pos {
	places := map[string]strict.Pos{}
	if n != nil {
		for _, p := range n.Pairs {
			places[p.Key.Text] = p.Value.Pos
		}
	}
	return places
}

// variable checks the name of a variable, and what it is set to.
func (b *builder) variable(name string, value *eval.Template, at strict.Pos) {
	switch {
	case !variable.MatchString(name), reserved.MatchString(name):
		b.faults.Errorf(at, "%q cannot be set; a variable has letters, digits and _, and is not one of docket's own", name)
	case executed.MatchString(name) && !value.Constant():
		b.faults.Errorf(at, "$%s decides what code runs, so it cannot come from a {{ }}; use another variable", name)
	default:
		b.literally(name, value)
	}
}

// shellWord matches what a shell would expand in the value of a variable.
var shellWord = lazy.Regexp(`\$\{[A-Z_][A-Z\d_]+\}|\$[A-Z_][A-Z\d_]+\b|\$\(.*?\)|^~/`)

// literally warns of a variable that is written as if a shell would set it.
func (b *builder) literally(name string, value *eval.Template) {
	text, _ := value.Literal()
	relative := !strings.Contains(":"+text, ":/")
	switch word := shellWord.FindString(text); {
	case value == nil:
	case name == "PATH" && (relative || strings.Contains(word, "PATH")):
		b.faults.Warn(warning.NotExpanded, value.Pos(), `this replaces the whole PATH, and $PATH is not expanded in env; `+
			`to add a folder, start the script with PATH="$PWD/bin:$PATH"`)
	case word != "":
		b.faults.Warn(warning.NotExpanded, value.Pos(),
			"%s is not expanded in env; if it should be, export %s in the script", word, name)
	}
}

// unused objects to what only a script could use, on a step that has none.
func (b *builder) unused(d *stepDecl) {
	switch {
	case d.group() != "": // its children inherit them
	case d.Use != nil && (d.node.Get("env") != nil || d.node.Get("secrets") != nil):
		b.faults.Errorf(d.node.Pos, "a used playbook names its own env and secrets; remove them here, and pass values under with")
	case d.node.Get("runner") != nil && d.Use == nil:
		b.faults.Errorf(d.pos("runner"), "a runner is for scripts and agents, and this step has none; remove it")
	case d.node.Get("shell") != nil:
		b.faults.Errorf(d.pos("shell"), "shell is for scripts, and this step has none; remove it")
	case d.node.Get("env") != nil:
		b.faults.Errorf(d.pos("env"), "env is for scripts, and this step has none; write the {{ }} where the value is needed")
	case d.HTTP != nil:
		for _, secret := range d.Secrets {
			b.secret(secret)
		}
	case d.node.Get("secrets") != nil:
		b.faults.Errorf(d.pos("secrets"), "secrets are for scripts and requests, and this step has none; remove them")
	}
}
