package agentix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// restriction is something that a pipeline demands and docket cannot enforce.
type restriction struct {
	waiver string // what config calls it
	what   string
}

func (r restriction) Error() string {
	return fmt.Sprintf("it asks for %s, which docket cannot enforce; remove that, or accept the risk in docket.yaml with openagentix: { waive: [%s] }", r.what, r.waiver)
}

func (b *builder) restrict(at strict.Pos, waiver, what string) {
	r := restriction{waiver, what}
	if b.unmet = append(b.unmet, r); !slices.Contains(b.settings().Waived, waiver) {
		b.faults.Warn(warning.Unenforceable, at, "docket will refuse to run this pipeline: %v", r)
	}
}

var (
	guideline  = lazy.Regexp(`^[a-z0-9][a-z0-9-]*@\d+\.\d+\.\d+$`)
	toolbox    = lazy.Regexp(`^[a-z0-9][a-z0-9-]*(\+[a-z0-9][a-z0-9-]*)*$`)
	secretName = lazy.Regexp(`^[a-zA-Z0-9][\w.-]{0,127}$`)
	variable   = lazy.Regexp(`^[A-Z_][A-Z0-9_]{0,63}$`)
	reserved   = lazy.Regexp(`^(PATH|HOME|USER|SHELL|PWD|TMPDIR|LANG|NODE_OPTIONS|NODE_PATH|(HTTPS?|NO|ALL)_PROXY|(OAX|LD|DYLD)_.*)$`)
	notInName  = lazy.Regexp(`[^A-Z0-9]`)
)

// platform deals with the fields that concern openagentix's own machinery.
func (b *builder) platform() {
	if b.Mode.Value == "dark-factory" {
		b.faults.Warn(warning.PassedOver, b.Mode.Pos,
			"dark-factory changes nothing here: every approval is still asked for")
	}
	for _, g := range b.Guidelines {
		if !guideline.MatchString(g.Value) {
			b.faults.Errorf(g.Pos, "%q is not a guideline; write its name and version, as in secure-coding@1.0.0", g.Value)
		}
		b.restrict(g.Pos, "guidelines", "the guideline "+g.Value)
	}
	b.toolbox(b.Runtime.Toolbox)
	b.egress(b.Runtime.runtime)
	for i := range b.Agents {
		a := &b.Agents[i]
		b.toolbox(a.Toolbox)
		b.credentials(a.Credentials)
		b.runtime(a)
		for _, o := range a.Outputs {
			if o.Target.Set() {
				b.faults.Warn(warning.PassedOver, o.Target.Pos,
					"docket delivers nothing to a target; the output stays with the run")
			}
		}
	}
}

func (r runtime) isolated() bool {
	return !slices.Contains([]string{"", "in-process", "local"}, r.Runner.Value)
}

func (b *builder) runtime(a *agent) {
	own := runtime{Runner: cmp.Or(a.Runtime.Runner, b.Runtime.Runner), Egress: a.Runtime.Egress}
	if b.egress(own); own.isolated() {
		b.restrict(own.Runner.Pos, "isolation", "the isolation of the runner "+own.Runner.Value)
	}
	for _, host := range own.Egress.Value {
		if !slices.Contains(strict.Values(b.Runtime.Egress.Value), host.Value) {
			b.faults.Errorf(host.Pos, "a step can only narrow the pipeline's egress; add %s under runtime.egress at the top", host.Value)
		}
	}
	if harness := a.Runtime.Harness; harness.Set() {
		b.restrict(harness.Pos, "harness", "a step inside the harness "+harness.Value)
	}
}

// egress warns of a list that holds nobody back. With an isolated runner it would,
// and is then a part of that restriction.
func (b *builder) egress(r runtime) {
	if len(r.Egress.Value) > 0 && !r.isolated() {
		b.faults.Warn(warning.PassedOver, r.Egress.Pos,
			"egress binds only an isolated runner, so it is not enforced; a step reaches just its provider and the servers that it is granted")
	}
}

func (b *builder) toolbox(t text) {
	if t.Set() && !toolbox.MatchString(t.Value) {
		b.faults.Errorf(t.Pos, "%q is not a toolbox; write one such as git+node", t.Value)
	} else if t.Set() {
		b.faults.Warn(warning.PassedOver, t.Pos,
			"docket has no toolboxes and passes over this one; a step has only the tools that it is granted")
	}
}

func (b *builder) credentials(list []credential) {
	var secrets, variables []string
	for _, c := range list {
		name := notInName.ReplaceAllString(strings.ToUpper(c.Secret.Value), "_")
		if name != "" && name[0] <= '9' {
			name = "_" + name
		}
		name = cmp.Or(c.Env.Value, name)
		switch at := cmp.Or(c.Env.Pos, c.Secret.Pos); {
		case !secretName.MatchString(c.Secret.Value):
			b.faults.Errorf(c.Secret.Pos, "this is not the name of a secret, which has letters, digits, _, . and -")
		case c.Env.Set() && !variable.MatchString(name), reserved.MatchString(name):
			b.faults.Errorf(at, "a secret cannot be given as $%s; set env to a name in capitals that the system does not use", name)
		case slices.Contains(secrets, c.Secret.Value), slices.Contains(variables, name):
			b.faults.Errorf(at, "this step has that secret or that variable already; remove one of the two")
		default:
			b.faults.Warn(warning.PassedOver, c.Secret.Pos,
				"a pipeline cannot take a secret for itself; give it to the server that needs it in docket.yaml, with secrets: { %s: NAME }", name)
		}
		secrets, variables = append(secrets, c.Secret.Value), append(variables, name)
	}
}

// refusal returns the first restriction that config does not waive.
func refusal(unmet []restriction, config run.Pipelines) error {
	for _, r := range unmet {
		if !slices.Contains(config.Waived, r.waiver) {
			return r
		}
	}
	return nil
}
