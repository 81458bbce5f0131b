package format

import (
	"strings"

	"docket/internal/text"
	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/strict"
)

type workspace struct {
	Repo     *eval.Template    `yaml:"repo,required,short" help:"The repository's URL or path."`
	Ref      *eval.Template    `yaml:"ref" help:"Where a run starts. By default, the repository's default branch."`
	Branch   *eval.Template    `yaml:"branch" help:"The run's own branch. By default, docket/PLAYBOOK-TICKET-RUN."`
	Continue strict.At[bool]   `yaml:"continue" help:"Start from branch if it exists, and not from ref."`
	Author   *eval.Template    `yaml:"author" help:"Whose the commits are: Name <address>, or a person."`
	Message  *eval.Template    `yaml:"message" help:"The message of each commit. It also sees step, output and round."`
	Secret   strict.At[string] `yaml:"secret" help:"The secret that holds a token for the repository."`
}

func (b *builder) workspace() *machine.Workspace {
	w := b.Workspace
	if w == nil || w.Repo == nil {
		return nil
	}
	b.scope.Templates(w.Repo, w.Ref, w.Branch)
	if _, path, _ := strings.Cut(w.Repo.Lead(), "://"); !w.Repo.Constant() && !strings.Contains(path, "/") {
		b.faults.Errorf(w.Repo.Pos(), "a {{ }} can only stand in the path of a repository's URL; write its scheme and host out")
	}
	if w.Secret.Set() {
		b.secret(w.Secret)
	}
	if w.Continue.Value && w.Branch == nil {
		b.faults.Warn(warning.NothingToContinue, w.Continue.Pos, "each run has a new branch, so there is none to continue; "+
			`name one that runs share, as in branch: "agent/{{ ticket.id }}"`)
	}
	b.author(w.Author)
	return &machine.Workspace{
		Repo: w.Repo, Ref: w.Ref, Branch: w.Branch, Continue: w.Continue.Value,
		Author: w.Author, Message: w.Message, Secret: w.Secret.Value,
	}
}

func (b *builder) author(t *eval.Template) {
	if t == nil {
		return
	}
	written, isLiteral := t.Literal()
	_, _, isMailbox := text.Mailbox(written)
	if !b.scope.Template(t).Can(eval.String|eval.Object) || isLiteral && !isMailbox {
		b.faults.Errorf(t.Pos(), `an author is a name and a mail address, as in "Release Bot <bot@example.com>", `+
			`or one person, as in "{{ ticket.creator }}"`)
	}
}

// commitMessage checks workspace.message, once all steps are built. Any writing step can be
// the one that it is for, so the types of outputs are not known.
func (b *builder) commitMessage() {
	if b.Workspace == nil {
		return
	}
	anything, steps := eval.Is(0), map[string]*eval.Type{}
	for _, s := range b.built {
		steps[s.ID] = eval.ObjectOf(map[string]*eval.Type{"status": eval.Is(eval.String), "output": anything})
	}
	b.scope.With("steps", eval.ObjectOf(steps)).With("step", eval.Is(eval.String)).
		With("output", anything).With("round", anything).Templates(b.Workspace.Message)
}
