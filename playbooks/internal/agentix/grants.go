package agentix

import (
	"cmp"
	"slices"
	"strings"

	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

const defaultApprovalSeconds = 3600

// mayApprove lists the roles that hold the permission to approve. It is also the
// default of approverRoles.
var mayApprove = []string{"operator", "admin"}

// grants gives a stage its tools. Unlike docket's, the grant of a tool allows no
// argument that it does not name, and a rejected call is not the end.
func (b *builder) grants(a *agent, k *stage) {
	for _, g := range a.Tools {
		granted := kinds.Grant{
			Server: g.Server, Tool: g.Tool, Profile: g.Profile, AllowAdditionalArgs: g.AllowAdditionalArgs,
			MaxCallsPerRun: g.MaxCallsPerRun, Classification: g.Classification, Approval: g.Approval, Pos: g.Pos,
		}
		if g.Profile == "" || g.Args != nil {
			granted.Args = map[string]kinds.Constraint{}
		}
		for name, c := range g.Args {
			granted.Args[name] = c.Constraint
		}
		if g.Approval == "required" {
			granted.OnReject, granted.Timeout = "continue", seconds(cmp.Or(b.Approvals.Timeout, defaultApprovalSeconds))
			k.roles = b.roles()
			b.somebodyApproves(g.Pos)
		}
		k.Tools = append(k.Tools, granted)
	}
	if a.Simulation != nil {
		b.scripted(a)
	}
}

// approvals checks the names of the roles.
func (b *builder) approvals() {
	roles := b.Approvals.Roles
	if roles.Set() && len(roles.Value) == 0 {
		b.faults.Errorf(roles.Pos, "with no role, nobody can approve; name one, such as operator")
	}
	for _, role := range roles.Value {
		if !slices.Contains(run.ApproverRoles(), role) {
			b.faults.Errorf(roles.Pos, "openagentix has no role %q%s", role, strict.Suggest(role, run.ApproverRoles()))
		}
	}
}

// roles returns the roles that may approve.
func (b *builder) roles() []string {
	if len(b.Approvals.Roles.Value) == 0 {
		return mayApprove
	}
	return b.Approvals.Roles.Value
}

// somebodyApproves warns if the roles stand for nobody.
func (b *builder) somebodyApproves(grant strict.Pos) {
	somebody := func(name string) bool {
		_, everyone := run.Everyone(name)
		return everyone || run.NamesOne(name) || b.names != nil && slices.Contains(b.names.Groups, name)
	}
	if !slices.ContainsFunc(approvers(b.roles(), b.settings()), somebody) {
		b.faults.Warn(warning.NoApprover, cmp.Or(b.Approvals.Roles.Pos, grant), "%s", nobodyApproves(b.roles()))
	}
}

func nobodyApproves(roles []string) string {
	return "nobody can approve as " + strict.Or(roles) + "; say who can in docket.yaml, as in openagentix: { roles: { " + roles[0] + ": GROUP } }"
}

// approvers returns whom the roles stand for. Unless config says otherwise, one
// that may approve stands for the group of its name, and any other for nobody.
func approvers(roles []string, config run.Pipelines) (who []string) {
	mapped := slices.ContainsFunc(roles, func(role string) bool { return len(config.Roles[role]) > 0 })
	for _, role := range roles {
		if who = append(who, config.Roles[role]...); !mapped && slices.Contains(mayApprove, role) {
			who = append(who, role)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(who)))
}

// scripted warns of simulated calls that no grant can cover.
func (b *builder) scripted(a *agent) {
	for _, reply := range a.Simulation.Responses {
		for _, call := range reply.ToolCalls {
			covers := func(g grant) bool {
				prefix, wild := strings.CutSuffix(g.Tool, "*")
				return g.Server.Value == call.Server && (g.Profile != "" || g.Tool == call.Tool || wild && strings.HasPrefix(call.Tool, prefix))
			}
			if !slices.ContainsFunc(a.Tools, covers) {
				b.faults.Warn(warning.DeniedGrant, a.Simulation.Pos,
					"this calls %s/%s, which %s is not granted, so the call is denied", call.Server, call.Tool, a.ID.Value)
			}
		}
	}
}

// constraint is docket's own, but for the dialect of its patterns.
type constraint struct{ kinds.Constraint }

func (c *constraint) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	if !d.Decode(withGoPatterns(n, "pattern", "deny"), &c.Constraint) {
		return
	}
	if (c.Pattern.Regexp != nil || len(c.Deny) > 0) && c.MaxLength == nil {
		d.Faults.Warn(warning.NoMaxLength, n.Pos,
			"newer versions of openagentix want a maxLength beside pattern and deny; add one")
	}
	if c.Const != nil && c.Enum != nil { // both must hold
		same := func(one *strict.Node) bool { return eval.Text([]any{one.Value()}) == eval.Text([]any{c.Const.Value()}) }
		if slices.ContainsFunc(c.Enum, same) {
			c.Enum = nil
		}
	}
}
