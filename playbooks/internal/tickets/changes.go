package tickets

import (
	"maps"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// Changes reports whether an operation can change what a path below ticket reads.
func Changes(op *run.TicketOp, path eval.Path) bool {
	keys := strings.Fields(rowOf(op).Tag.Get("changes"))
	switch {
	case len(path) == 0:
		return len(keys) > 0
	case op.Details != nil:
		return slices.ContainsFunc(detailsOf(op.Details), func(d detail) bool { return d.key == path[0] })
	case len(path) > 1 && path[0] == "fields":
		return Among(path[1], slices.Collect(maps.Keys(op.Field))...)
	}
	return slices.Contains(keys, path[0])
}
