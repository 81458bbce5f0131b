package playbooks_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes playbooks. The id of a step says what may be asked of it:
// "once" must never act twice, "gate" is an approval, and "_late" is in onFailure or finally.
type generator struct {
	*rand.Rand
	width, depth int // of the tree of steps
	ids          int
	workspace    bool
	suffix       string
	used         string // the playbooks that its steps use
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) maybe(odds int, text string) string { return when(g.IntN(odds) == 0, text) }

func (g *generator) playbook() string {
	g.workspace = g.IntN(4) == 0
	own := when(g.workspace, "workspace: /repo\n") + g.maybe(2, "lock: one\n") +
		g.maybe(8, "cancelWhen: ticket.closed\n") + g.maybe(4, "concurrency: 1\n") + g.maybe(4, "checks: [{ run: all.sh }]\n") +
		g.maybe(6, "budget: { maxSteps: 8, timeoutSeconds: 200 }\n") +
		"steps: " + g.steps(1+g.IntN(g.width), 0) + "\n" + g.maybe(3, "onFailure: "+g.block()) +
		g.maybe(3, "finally: "+g.block())
	return own + g.used
}

func (g *generator) block() string {
	g.suffix = "_late"
	return "{ undoes: " + g.pick("true", "false") + ", steps: " + g.steps(g.width/2, 1) + " }\n"
}

func (g *generator) steps(count, depth int) string {
	steps := make([]string, count)
	for i := range steps {
		steps[i] = g.step(depth)
	}
	return "[\n" + strings.Join(steps, ",\n") + "]"
}

func (g *generator) step(depth int) string {
	name, kind := g.kind(depth)
	g.ids++
	lenient := when(!strings.Contains(kind, "approval"), g.maybe(6, ", continueOnError: true")+g.maybe(4, ", skippable: true"))
	return fmt.Sprintf("  { id: %s%d, %s%s }", name+g.suffix, g.ids, kind, lenient+
		g.maybe(10, ", when: false")+
		g.maybe(4, g.pick(", retry: 1", ", retry: { max: 2, backoff: 1m }"))+
		g.maybe(4, ", checks: ["+g.pick("{ run: check.sh }", `true, { http: "https://x/ok", within: 1m }`, "ticket.closed")+"]")+
		g.maybe(12, ", stop: [{ when: true, as: "+g.pick("escalated", "succeeded", "failed")+" }]"))
}

func (g *generator) kind(depth int) (name, kind string) {
	if depth < g.depth && g.IntN(4) == 0 {
		most := when(g.workspace, "max: 1, ")
		return "fork", "parallel: { " + g.maybe(2, "forEach: [a, b], ") + most + when(most == "", g.maybe(2, "max: 1, ")) + "steps: " + g.steps(2, depth+1) + " }"
	}
	if depth < g.depth && g.IntN(6) == 0 {
		until := g.pick("true", "round == 2", "round == 3")
		return "loop", "repeat: { max: 2, until: " + until + ", steps: " + g.steps(2, depth+1) + " }"
	}
	if depth < g.depth && g.IntN(8) == 0 {
		steps := g.steps(2, depth+1)
		g.used += fmt.Sprintf("\n# uses part%d\noutput: '{{ input }}'\nsteps: %s\n", g.ids, steps)
		kind = fmt.Sprintf("use: { playbook: part%d, version: 1.0.0, with: { a: b } }", g.ids)
		// The word keeps the step from being one that the run may go past.
		return "fork", kind + when(strings.Contains(steps, "approval"), ", description: approval")
	}
	name, kind, _ = strings.Cut(g.pick(
		"once run: x", "once run: x, onInterrupt: { probe: p }", "again run: x, onInterrupt: repeat", "again run: x, access: read-only",
		`once http: { url: "https://x", body: a }`, "once ticket: { comment: a, tag: b, close: true }", "again ticket: { find: { tag: a } }",
		"gate approval: { count: 2, timeout: 1h, remind: 20m, show: '{{ ticket.title }}' }", "gate approval: x", "ask ask: x",
		"wait wait: 5m", "wait wait: { until: ticket.closed }", "wait wait: { closed: [a, b], timeout: 1h }", "value value: 1",
	), " ")
	return name, kind
}
