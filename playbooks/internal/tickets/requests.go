package tickets

import (
	"encoding/json"

	"docket/playbooks/run"
)

// editIf returns the operation for a change that brings its own requests, or else the one
// that has nothing to do. The change is a value of its row's type.
func editIf(wanted bool, change run.TicketEdit) run.TicketOp {
	if !wanted {
		return run.TicketOp{}
	}
	return run.TicketOp{Edit: change}
}

// shows returns a request's probe, which asks holds about the part of a ticket that T names.
func shows[T any](holds func(T) bool) func(run.JSON) bool {
	return func(ticket run.JSON) bool {
		var part T
		_ = json.Unmarshal(ticket, &part) // A value of an unexpected type is left out.
		return holds(part)
	}
}
