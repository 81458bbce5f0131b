package machine

import (
	"strings"

	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// findEscalatees notes whom the expressions in escalateTo give now. Its error says why
// they give nobody.
func (a *advance) findEscalatees() (err error) {
	if a.plan.EscalateTo.Computed() {
		a.run.EscalateTo, err = a.plan.EscalateTo.Value(Draft{a}.Env(), a.scene.Knows)
	}
	return err
}

// notify says in a halt whom to call. The run is in trouble already, so an escalateTo
// that comes to nobody only adds to the reason.
func (a *advance) notify(h *run.Halt) {
	list := a.plan.EscalateTo
	h.Notify = strict.Values(list.Written())
	switch err := a.findEscalatees(); {
	case !list.Computed():
	case err != nil:
		h.Reason = also(h.Reason, "escalateTo fails: "+Draft{a}.Explain(err))
	case len(a.run.EscalateTo) == 0:
		h.Reason = also(h.Reason, "escalateTo: "+list.String()+" comes to nobody; add a fallback, such as a group")
	default:
		h.Notify = run.IDs(a.run.EscalateTo)
	}
}

func also(reason, more string) string {
	if strings.Contains(reason, more) {
		return reason
	}
	return strings.TrimSuffix(reason, ".") + ". Also, " + more
}
