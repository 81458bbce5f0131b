package format

import (
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Playbook is a loaded playbook. Its plan lacks the digest and the folder on
// disk, which depend on more than the file.
type Playbook struct {
	Plan        machine.Plan
	Description string
	Prerelease  bool
	Remote      bool // a step names a runner
	Triggers    []Trigger
	Input       *eval.Schema
	Statuses    []strict.At[string]
	Skills      Skills
	People      []string // every person and group that it names
	Tests       cases.Suite
}

// Names is what config offers a playbook.
type Names struct {
	Groups, Secrets []string
	Teams           Teams
	Services        run.Services
}

// Load reads a playbook and finds all that can be known to be wrong with it.
// folder holds the files beside it. Without names, it warns of those that it
// cannot look up. The playbook is nil if there is an error.
func Load(file, source string, folder fs.FS, names *Names, find Finder) (*Playbook, strict.Faults) {
	decl, faults := decode(file, source)
	if decl == nil {
		return nil, faults.Sorted()
	}
	skills := Skills{Texts: map[string]string{}, Folders: map[string]run.SkillFolder{}}
	b := builder{file: decl, faults: faults, names: names, folder: folder, skills: skills, find: find}
	p := b.playbook()
	p.Plan.Folder.Files = b.files(folder)
	b.review(p, folder)
	if !b.faults.Failed() { // or cases would seem to name steps that are missing
		p.Tests = cases.Load(b.Tests, &p.Plan, b.named.Secrets, b.scope)
	}
	if b.faults.Failed() {
		p = nil
	}
	return p, b.AcceptWarnings.Apply(b.faults, true).Sorted()
}

// Reload reads a playbook that [Load] once accepted. A later docket may find
// more to object to, and its open runs must still finish.
func Reload(file, source string, skills Skills, find Finder) (*Playbook, error) {
	decl, faults := decode(file, source)
	if faults.Failed() {
		return nil, faults.Sorted()
	}
	b := builder{file: decl, skills: skills, find: find}
	if p := b.playbook(); !b.unusable {
		return p, nil
	}
	return nil, b.faults.Sorted()
}

func decode(name, source string) (*file, strict.Faults) {
	root, faults := parse(name, source)
	if root == nil {
		return nil, faults
	}
	switch version := root.Get("apiVersion"); {
	case version != nil && strings.Contains(version.Text, "agenticworkflowprotocol"):
		faults.Errorf(version.Pos, "docket does not read the Agentic Workflow Protocol; it reads %s and openagentix.io/v1alpha1", apiVersion)
	case root.Kind != strict.Map:
		faults.Errorf(root.Pos, "a playbook is a mapping that starts with apiVersion: %s, and this is %s", apiVersion, root)
	default:
		d, decl := strict.Decoder{Faults: faults}, &file{node: root}
		if d.Decode(root, decl); len(decl.Steps) == 0 && !d.Faults.Failed() {
			d.Faults.Errorf(root.Find("steps").Pos, "a playbook needs at least one step")
		}
		return decl, d.Faults
	}
	return nil, faults
}

// builder makes a plan from a file.
type builder struct {
	*file
	names    *Names
	folder   fs.FS // nil for a published playbook
	skills   Skills
	named    Names // the secrets and the people that the playbook names
	faults   strict.Faults
	unusable bool // the plan could not run even if its faults were overlooked

	find      Finder
	usedSteps int   // how many steps the playbooks that it uses have brought
	around    place // where it stands in a playbook that uses it

	schemas *eval.Library
	vars    map[string]any
	scope   eval.Scope        // what every expression after the trigger sees
	unseen  map[string]string // why a step cannot be read, for every id
	doubts  map[string]string // when a finished step has no output
	paths   []eval.Path       // all that is read outside the steps
	built   []built           // every step, parents first
}

// built is a step of the plan with its declaration.
type built struct {
	*machine.Step
	decl   *stepDecl
	always bool // no when can skip it
	used   bool // it belongs to a playbook that this one uses
}

var playbookName = lazy.Regexp(`^[a-z][a-z0-9_-]{0,62}$`)

func (b *builder) playbook() *Playbook {
	b.schemas, b.vars = eval.NewLibrary(b.Schemas, &b.faults), b.constants()
	p := &Playbook{Description: strings.TrimSpace(b.Description), Input: b.schemas.Compile(b.Input.Schema), Skills: b.skills}
	if b.Name.Value != "" && !playbookName.MatchString(b.Name.Value) {
		b.faults.Errorf(b.Name.Pos, "a name starts with a letter and has only a to z, digits, - and _, as in release-api")
	}
	if !p.Input.Type().Can(eval.Object) {
		b.faults.Errorf(b.Input.Schema.Pos, "a run's input is an object, with a key for each argument; write type: object and properties")
	}
	b.defaults(p.Input.Type())
	b.scope = b.rootScope(p.Input.Type())
	p.Triggers = b.triggers(p.Input)
	p.Plan = machine.Plan{
		Ref: run.Ref{Name: b.Name.Value, Version: b.version()}, Budget: b.Budget.orDefault(),
		Lock: b.Lock, Workspace: b.workspace(), EscalateTo: b.EscalateTo,
		Progress: run.Progress(strings.TrimPrefix(b.Progress, "edit")),
		Logs:     run.Logs(strings.TrimPrefix(b.Logs, "failed")),
		Class:    run.Class(b.Classification), Confidential: run.Class(b.Classification).Above(run.Internal),
	}
	p.Prerelease = isPrerelease(p.Plan.Ref.Version)
	p.Plan.Vars, p.Plan.Shadow = b.vars, b.Mode == "shadow"
	b.checkSharedEnv()
	p.Plan.CancelWhen, p.Plan.Concurrency = b.cancelWhen(), b.Concurrency
	b.scope.Template(b.Lock)
	b.people(b.scope.People(b.EscalateTo))
	b.chats(b.Announce)
	p.Plan.Announce = strict.Values(b.Announce)
	b.allSteps(&p.Plan)
	b.commitMessage()
	p.Plan.History, p.Plan.Paths = b.History, b.paths
	for _, s := range b.built {
		p.Statuses = append(p.Statuses, s.Statuses...)
	}
	p.People = slices.Compact(slices.Sorted(slices.Values(b.named.Groups)))
	return p
}

// defaults checks the defaults of the input, which JSON Schema itself leaves unchecked.
func (b *builder) defaults(input *eval.Type) {
	for _, key := range input.Keys() {
		if field := input.Fields[key]; field != nil && field.Default != nil {
			if err := field.Admits(field.Default); err != nil {
				b.faults.Errorf(b.Input.Schema.Find("properties", key, "default").Pos, "the default of %s %v", key, err)
			}
		}
	}
}

func (b *builder) version() string {
	v := fullVersion(b.Version.Value)
	if b.Version.Value != "" && v == "" {
		b.faults.Errorf(b.Version.Pos, "%q is not a version; write one such as 1.2.0, or 1.3.0-dev while you work on it", b.Version.Value)
	}
	return v
}

// fullVersion makes 1.0.0 of 1.0, and "" of what is no version.
func fullVersion(written string) string {
	v := "v" + strings.TrimPrefix(written, "v")
	return strings.TrimPrefix(semver.Canonical(v)+semver.Build(v), "v")
}

func isPrerelease(version string) bool { return semver.Prerelease("v"+version) != "" }

// eventScope returns a scope with only the event and the constants in it.
func (b *builder) eventScope() eval.Scope {
	event := eval.TypeFor[run.Event]()
	event.Fields["type"] = eval.OneOf(run.OnCommand, run.OnCreated, run.OnMoved, run.OnCommented, run.OnUpdated, run.OnCron, run.OnChat)
	read := func(path eval.Path, _ strict.Pos) { b.paths = append(b.paths, path) }
	return b.withVars(eval.Scope{Faults: &b.faults, Read: read}).With("event", event).
		Without("secrets", "only an http step or check can read secrets.x; give a script a secret with secrets: [name]")
}

// triggerScope returns what can be known before a run exists.
func (b *builder) triggerScope() eval.Scope {
	ticket := eval.TypeFor[run.Ticket]()
	ticket.Fields["statusType"] = eval.OneOf("open", "unstarted", "custom", "done", "closed")
	return b.eventScope().With("ticket", ticket).Without("input", "a trigger sees event and ticket; the input comes from it")
}

func (b *builder) rootScope(input *eval.Type) eval.Scope {
	facts := eval.TypeFor[machine.Facts]()
	facts.Absent = map[string]string{"failure": "only onFailure and finally steps see run.failure", "outcome": onlyFinally}
	const notRepeated = "only the steps of a parallel with forEach see item and index"
	return b.triggerScope().With("input", input).With("run", facts).
		Without("steps", "no step has run at this point").Without("item", notRepeated).Without("index", notRepeated).
		Without("round", onlyInRounds).Without("previous", onlyInRounds).
		Without("output", "only a step's own checks and stop rules see output; elsewhere, write steps.ID.output")
}

func (b *builder) secret(name strict.At[string]) {
	b.named.Secrets = append(b.named.Secrets, name.Value)
	switch {
	case b.names == nil:
		b.faults.Warn(warning.NoConfig, name.Pos, "there is no config in which to look up the secret %q", name.Value)
	case !slices.Contains(b.names.Secrets, name.Value):
		known := slices.Sorted(slices.Values(b.names.Secrets))
		b.faults.Errorf(name.Pos, "there is no secret %q under secrets in docket.yaml%s", name.Value, strict.Suggest(name.Value, known))
	}
}
