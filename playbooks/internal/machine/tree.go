package machine

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// node is the state of one step together with its place in the plan.
type node struct {
	run.Step
	def    *Step
	parent *node
	index  int // which of its parent's lanes it is in

	// lanes run side by side, and the steps of one lane in order. A forEach has
	// a lane for each item, a use and a repeat have one lane, and any other parent
	// one for each child.
	lanes [][]*node

	heard bool     // the signal has its result
	log   heardLog // and this is what that says of its log

	items   []any    // of a forEach, once read from its memo
	decoded any      // the value
	from    run.JSON // of this output
}

// grow returns pending nodes for steps, the static children included.
func grow(steps []*Step, parent *node, index int) []*node {
	prefix := ""
	if parent != nil {
		prefix = parent.prefix(index)
	}
	lane := make([]*node, len(steps))
	for i, def := range steps {
		n := &node{Step: run.Step{Path: prefix + def.ID, Status: run.StepPending}, def: def, parent: parent, index: index}
		if n.inOrder() {
			n.lanes = [][]*node{grow(def.Children, n, 0)}
		}
		for c := 0; c < len(def.Children) && !def.Repeats && !n.inOrder(); c++ {
			n.lanes = append(n.lanes, grow(def.Children[c:c+1], n, c))
		}
		lane[i] = n
	}
	return lane
}

// prefix returns how the paths in one of n's lanes begin.
func (n *node) prefix(lane int) string {
	if n.def.Repeats {
		return fmt.Sprintf("%s[%d].", n.Path, lane)
	}
	return n.Path + "."
}

// fill copies stored steps into a lane, and returns those that are left.
func fill(lane []*node, stored []run.Step) (_ []run.Step, err error) {
	for _, n := range lane {
		if len(stored) == 0 || stored[0].Path != n.Path {
			return nil, fmt.Errorf("the run does not have its playbook's step %s", n.Path)
		}
		n.Step, stored = stored[0], stored[1:]
		if n.Wait != nil {
			n.Wait = new(*n.Wait)
		}
		for i := 0; i < len(n.lanes) || n.def.Repeats && len(stored) > 0 && strings.HasPrefix(stored[0].Path, n.prefix(i)); i++ {
			if n.def.Repeats {
				n.lanes = append(n.lanes, grow(n.def.Children, n, i))
			}
			if stored, err = fill(n.lanes[i], stored); err != nil {
				return nil, err
			}
		}
	}
	return stored, nil
}

// walk yields the nodes of lanes and all below them, parents first.
func walk(lanes ...[]*node) iter.Seq[*node] {
	return func(yield func(*node) bool) { walkWhile(lanes, yield) }
}

func walkWhile(lanes [][]*node, yield func(*node) bool) bool {
	for _, lane := range lanes {
		for _, n := range lane {
			if !yield(n) || !walkWhile(n.lanes, yield) {
				return false
			}
		}
	}
	return true
}

func flatten(lanes ...[]*node) []run.Step {
	var steps []run.Step
	for n := range walk(lanes...) {
		steps = append(steps, n.stored())
	}
	return steps
}

// first returns the first node that has a property, or nil.
func first(nodes iter.Seq[*node], has func(*node) bool) *node {
	for n := range nodes {
		if has(n) {
			return n
		}
	}
	return nil
}

// every returns the nodes that have a property.
func every(nodes iter.Seq[*node], has func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Collect(nodes), func(n *node) bool { return !has(n) })
}

// lineage yields n and then its ancestors.
func (n *node) lineage() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for at := n; at != nil; at = at.parent {
			if !yield(at) {
				return
			}
		}
	}
}

func (n *node) isParent() bool { return len(n.def.Children) > 0 }
func (n *node) underWay() bool { return n.Cursor.Stage != "" }
func (n *node) troubled() bool { return n.Trouble != nil }
func (n *node) inFlight() bool { return n.Effect != "" }
func (n *node) waiting() bool  { return n.Wait != nil }
func (n *node) asking() bool   { return n.Wait.Asks() }
func (n *node) begun() bool    { return n.Status != run.StepPending }

// finished reports whether the run can go past n.
func (n *node) finished() bool { return n.begun() && !n.underWay() && !n.troubled() }

// busy reports whether n itself is in the middle of something that a halt must
// wait for.
func (n *node) busy() bool {
	return n.Status == run.StepRunning && (!n.isParent() || n.Cursor.Stage != run.StageAct)
}

// output returns n's output, if it has one.
func (n *node) output() (any, bool) {
	if !bytes.Equal(n.from, n.Output) {
		n.from = n.Output
		n.decoded, _ = eval.Decode(n.Output) // it was encoded from a value
	}
	return n.decoded, len(n.Output) > 0
}

// item returns the item of a forEach that one of n's lanes is for.
func (n *node) item(lane int) (any, bool) {
	if n.items == nil {
		items, _ := eval.Decode(n.Memo)
		n.items, _ = items.([]any)
	}
	if lane >= len(n.items) {
		return nil, false
	}
	return n.items[lane], true
}

// sibling returns the step with the given id in a lane, or among the children
// of its steps that run only once and belong to the same playbook.
func sibling(lane []*node, id string) *node {
	for _, n := range lane {
		if n.def.ID == id {
			return n
		}
		for i := 0; i < len(n.lanes) && !n.def.Repeats && !n.uses(); i++ {
			if found := sibling(n.lanes[i], id); found != nil {
				return found
			}
		}
	}
	return nil
}
