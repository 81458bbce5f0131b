package kinds

import (
	"cmp"
	"errors"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Ask waits for a person's answer, which is its output.
type Ask struct {
	Question *eval.Template `yaml:"question,required,short" help:"What to ask."`
	Schema   *strict.Node   `yaml:"schema" help:"A JSON Schema for the answer. Without one, the answer is text."`
	Plain    bool           `yaml:"plain" help:"The next comment or reply from someone in by that is no command is the answer."`
	Audience `yaml:",inline"`
}

// Check implements [step.Kind].
func (a *Ask) Check(l step.Lint) step.Traits {
	l.Template(a.Question)
	text := &eval.Type{Kinds: eval.String, Hint: "; give that question a schema"}
	return step.Traits{Access: step.Reads, Waits: true, People: a.check(l), Output: text}
}

// Next implements [step.Kind].
func (a *Ask) Next(c *step.Call) (step.Move, error) {
	t := c.Schema.Type()
	s, ok := c.Signal.(run.Steer)
	if !ok {
		w, err := a.ask(c, run.Wait{For: run.ForAnswer, Form: answerForm(t), Plain: a.Plain}, a.Question)
		return step.Move{Wait: w}, err
	}
	if s.Command.Word != "answer" {
		return step.Move{}, rejection(s)
	}
	answer, err := readAnswer(s.Command, t)
	if err == nil {
		err = c.Schema.Validate(answer)
	}
	if err != nil {
		usage := cmp.Or(answerForm(t), "<your answer>")
		return step.Move{}, run.Refusef("That answer does not fit: %v. Reply %sanswer %s", err, s.Command.Prefix, usage)
	}
	return step.Move{Output: answer, Note: "answered by " + s.By.String()}, nil
}

// answerForm shows how an answer is written, or nothing if any text will do.
func answerForm(t *eval.Type) string {
	switch {
	case t.Keys() != nil:
		return answerParams(t).Usage(t, nil)
	case t.Choices() != "":
		return "<" + t.Choices() + ">"
	case !t.Can(eval.String):
		return "<" + t.Kinds.String() + ">"
	}
	return ""
}

// answerParams lets the required keys of an object be given in their order.
func answerParams(t *eval.Type) eval.Params {
	if len(t.Required) == 0 && len(t.Fields) == 1 {
		return t.Keys()
	}
	return t.Required
}

func readAnswer(c run.Command, t *eval.Type) (any, error) {
	text := c.Text()
	if len(c.Args) == 1 && c.Args[0].Key == "" && c.Note == "" {
		text = c.Args[0].Value // without its quotes
	}
	switch {
	case text == "":
		return nil, errors.New("it is empty")
	case t.Keys() != nil && !strings.HasPrefix(text, "{"):
		object, err := answerParams(t).Bind(c, t)
		if err != nil {
			return nil, err
		}
		return object, t.Complete(object)
	case t.Keys() != nil:
		return eval.Decode([]byte(text))
	case !t.Can(eval.String|eval.List|eval.Object) || t.Choices() != "":
		if len(c.Args) == 1 { // the further lines are a remark
			text = c.Args[0].Value
		}
	}
	return t.Coerce(text), nil
}

// Describe implements [step.Kind].
func (a *Ask) Describe(env eval.Env) string { return a.describe(a.Question, env) }
