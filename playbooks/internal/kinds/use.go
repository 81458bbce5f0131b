package kinds

import (
	"errors"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/strict"
)

// Use runs the steps of another playbook. The machine holds them as its children, and its
// memo is the input that they see.
type Use struct {
	Playbook strict.At[string] `yaml:"playbook,required" help:"The name of another playbook in the folder."`
	Version  strict.At[string] `yaml:"version,required" help:"Its exact version, such as 1.2.0."`
	With     *eval.Data        `yaml:"with" help:"Its input, which must fit its input.schema."`

	input *eval.Schema
	given *eval.Type // of With
}

// Check implements [step.Kind].
func (u *Use) Check(l step.Lint) step.Traits {
	u.given = l.Data(u.With)
	return step.Traits{Access: step.Reads}
}

// Bind takes the schema of the other playbook's input, and holds With against it.
func (u *Use) Bind(input *eval.Schema, faults *strict.Faults) {
	u.input = input
	at := &strict.Node{Pos: u.Playbook.Pos}
	if u.With != nil {
		at = u.With.Node()
	}
	want, name, before := input.Type(), u.Playbook.Value, len(*faults)
	if !u.given.Can(eval.Object) {
		faults.Errorf(at.Pos, "with is the input of %s, so it must be a mapping such as { service: api }", name)
		return
	}
	for _, key := range u.given.Keys() {
		field, known := want.Field(key)
		if !known {
			faults.Errorf(at.Find(key).Pos, "the input of %s has no %q%s", name, key, strict.Suggest(key, want.Keys()))
		} else if err := field.Takes(u.given.Fields[key]); err != nil {
			faults.Errorf(at.Find(key).Pos, "for %s, %s %v", name, key, err)
		}
	}
	if want == nil || (*faults)[before:].Failed() {
		return
	}
	for _, key := range want.Required {
		_, given := u.given.Field(key)
		if field := want.Fields[key]; (!given || u.With == nil) && (field == nil || field.Default == nil) {
			faults.Errorf(at.Pos, "%s needs the input %s; add it under with", name, key)
		}
	}
	// What reads nothing can be judged now.
	_, err := u.inputIn(eval.Env{})
	if f, ok := errors.AsType[*step.Failure](err); ok && !(*faults)[before:].Failed() {
		faults.Errorf(at.Pos, "%v", f)
	}
}

// Next implements [step.Kind].
func (u *Use) Next(c *step.Call) (step.Move, error) {
	input, err := u.inputIn(c.Env)
	return step.Move{Fork: &step.Fork{}, Memo: input}, err
}

// inputIn renders With, and converts and completes it as a command's arguments would be.
func (u *Use) inputIn(env eval.Env) (map[string]any, error) {
	with, err := u.With.Value(env)
	if err != nil {
		return nil, err
	}
	t := u.input.Type()
	input, err := t.Overlay(with)
	if err == nil {
		err = t.Complete(input)
	}
	if err == nil {
		err = u.input.Validate(input)
	}
	if err != nil {
		return nil, &step.Failure{Reason: "with does not fit the input of " + u.Playbook.Value, Detail: err.Error(), Final: true}
	}
	return input, nil
}

// Describe implements [step.Kind].
func (u *Use) Describe(env eval.Env) string {
	text := "use " + u.Playbook.Value + " " + u.Version.Value
	if with := u.With.Sketch(env); with != "" {
		text += " with " + with
	}
	return text
}
