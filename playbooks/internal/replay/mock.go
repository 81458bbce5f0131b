package replay

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// mockOf returns what makes an attempt go as it did.
func (s *source) mockOf(def *machine.Step, a run.Step, g guess) (m cases.Mock) {
	unknown := a.Attempt == 0 || a.Status == run.StepSkipped // why it has failed
	switch {
	case !cases.Acts(def) && unfinished(a):
		if len(outsideChecks(def)) > 0 && (a.Output != nil || !def.Waits) {
			m.Checks = []cases.Verdict{{Is: "hang"}}
		}
	case !cases.Acts(def):
		checked := a.Output != nil && !wasSentBack(a) || !def.Waits && isLeaf(def)
		if a.Status == run.StepFailed && checked {
			s.object(&m, def, a)
		}
	case def.Looks:
		return s.lookOf(def, a)
	case unfinished(a):
		return cases.Mock{Hang: true}
	case troubleOf(a).Resume.Conflicted:
		m.Output, m.Conflict = s.value(a.Output), true
	case a.Status == run.StepInterrupted, unknown && a.Output == nil && g.crashed,
		troubleOf(a).State == run.Escalated && g.blunt:
		if m.Crash = true; def.Probe != nil {
			m.Probe = 2
		}
	case a.Output != nil && (a.Status == run.StepSucceeded || !g.blunt):
		if returnsOutput(def) {
			m.Output = s.value(a.Output)
		}
		if a.Status != run.StepSucceeded {
			s.object(&m, def, a)
		}
	case def.Waits: // Its message went out, and the reply was the trouble.
	default:
		m.Fail = s.text(reasonOf(a))
		if refused := evidenceOf(a, "output"); blamesOutput(m.Fail) && !g.blunt && refused != "" {
			m.Fail, m.Output = "", s.value(asJSON(refused))
		}
	}
	if _, isRequest := def.Kind.(*kinds.HTTP); isRequest && m.Output != nil {
		m.Output = asReply(m.Output)
	}
	if def.Script && cases.Acts(def) {
		m.Log, m.Files = s.text(a.Stored.Log()), s.filesOf(a)
	}
	return m
}

// unfinished reports whether an attempt was still under way when its run ended or was read.
func unfinished(a run.Step) bool {
	return a.Status == run.StepCancelled || a.Status == run.StepRunning ||
		a.Status == run.StepPending && a.Attempt == 0
}

// returnsOutput reports whether a step's output comes from its mock. The ticket in memory
// makes its own receipts, but it knows no other tickets, comments or chats.
func returnsOutput(def *machine.Step) bool {
	switch kind := def.Kind.(type) {
	case *tickets.Step:
		return kind.Create != nil || def.ReadOnly && kind.Download == nil
	case *kinds.Chat:
		return def.ReadOnly
	}
	return cases.Acts(def)
}

func asJSON(text string) run.JSON {
	if json.Valid([]byte(text)) {
		return run.JSON(text)
	}
	return eval.Encode(text)
}

// asReply returns the output of a request as one, also where a probe has answered in its place.
func asReply(output run.JSON) run.JSON {
	var reply struct{ Status int }
	if json.Unmarshal(output, &reply) == nil && reply.Status >= 100 {
		return output
	}
	return eval.Encode(values{"body": output})
}

// lookOf returns the last look of a wait.
func (s *source) lookOf(def *machine.Step, a run.Step) (m cases.Mock) {
	switch seen := evidenceOf(a, "last look"); {
	case a.Output != nil:
		m.Output = s.value(a.Output)
	case troubleOf(a).State == run.Failed && seen != "":
		m.Output = s.value(asJSON(seen))
	default:
		return cases.Mock{Fail: "not yet"}
	}
	if !def.Script {
		m.Output = asReply(m.Output)
	}
	return m
}

// object has the check fail that has failed an attempt with an output. Conditions and stop
// rules need no help, since they are evaluated again.
func (s *source) object(m *cases.Mock, def *machine.Step, a run.Step) {
	if changed := evidenceOf(a, "changed"); changed != "" {
		m.Changed = strings.Split(s.text(changed), "\n")
		return
	}
	failed, outside := evidenceOf(a, "check"), outsideChecks(def)
	i := slices.IndexFunc(outside, func(k checks.Check) bool {
		written := strings.TrimSpace(k.String())
		return failed == written || strings.HasPrefix(failed, written+"\n")
	})
	if failed == "" && !troubleOf(a).Final {
		i = len(outside) - 1
	}
	if i >= 0 {
		why := strings.TrimPrefix(s.text(reasonOf(a)), "a check did not pass: ")
		m.Checks = append(slices.Repeat([]cases.Verdict{{Is: "pass"}}, i), cases.Verdict{Fail: why})
	}
}

func outsideChecks(def *machine.Step) []checks.Check {
	return slices.DeleteFunc(slices.Clone(def.Checks), func(k checks.Check) bool { return k.Run == nil && k.HTTP == nil })
}

// took returns how long an attempt has lasted.
func took(a run.Step) time.Duration {
	if a.Started.IsZero() || !a.Ended.After(a.Started) {
		return 0
	}
	return a.Ended.Sub(a.Started).Round(time.Millisecond)
}
