package playbooks

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"docket/playbooks/internal/agentix"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// input puts a run's input together from the trigger, the host and the command.
func (p *Playbook) input(c Cause, command run.Command, env eval.Env, s run.Scene) (map[string]any, error) {
	if p.pipeline != nil {
		return p.pipeline.Envelope(agentix.Cause{ID: c.ID, Trigger: c.Trigger.Index, Event: c.Event, Command: command, Input: c.Input}, s)
	}
	trigger, t := p.declared(c.Trigger), p.loaded.Input.Type()
	fixed, err := trigger.Input.Value(env)
	if err != nil {
		return nil, err
	}
	given, err := givenInput(c.Input, t)
	if err != nil {
		return nil, err
	}
	input, err := t.Overlay(fixed, given)
	if err != nil {
		return nil, err
	}
	typed, err := typedInput(trigger.Params(), command, t, fixed)
	if err != nil {
		return nil, err
	}
	maps.Copy(input, typed)
	if err := trigger.Params().Misplaced(command, t, input); err != nil {
		return nil, err
	}
	return input, p.complete(input, command)
}

// complete gives an input its defaults, and holds it to the schema.
func (p *Playbook) complete(input map[string]any, command run.Command) error {
	if err := p.loaded.Input.Type().Complete(input); errors.Is(err, eval.ErrMissing) && command.Note != "" {
		return fmt.Errorf("%w; %s", err, eval.FirstLine)
	} else if err != nil {
		return err
	}
	if err := p.loaded.Input.Validate(input); err != nil {
		return &step.Failure{Reason: "its input does not fit", Detail: err.Error()}
	}
	return nil
}

// givenInput reads the input that a host was given, and refuses keys that t lacks.
func givenInput(data run.JSON, t *eval.Type) (any, error) {
	given, err := eval.ValueOf(data)
	if err != nil {
		return nil, fmt.Errorf("its input is not JSON: %w", err)
	}
	object, _ := given.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if _, known := t.Field(key); !known {
			return nil, fmt.Errorf("its input has no %q%s", key, strict.Suggest(key, t.Keys()))
		}
	}
	return given, nil
}

// typedInput binds a command's arguments. They cannot replace what the trigger has
// fixed, since it may be open to more people because of that.
func typedInput(params eval.Params, command run.Command, t *eval.Type, fixed any) (map[string]any, error) {
	typed, err := params.Bind(command, t)
	if err != nil {
		return nil, err
	}
	settled, _ := fixed.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(typed)) {
		if _, ok := settled[key]; ok && !params.Has(key) {
			return nil, fmt.Errorf("this command sets %s itself", key)
		}
	}
	return typed, nil
}
