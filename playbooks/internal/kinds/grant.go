package kinds

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Grant declares tools that a model may call.
type Grant struct {
	Server  strict.At[string] `yaml:"server,required" help:"A server from docket.yaml, or tickets."`
	Tool    string            `yaml:"tool" help:"One tool, or with a final * all that start so."`
	Profile string            `yaml:"profile" help:"One of the server's profiles."`

	Args                map[string]Constraint `yaml:"args" help:"Limits on the tool's arguments, by name. Others are then denied."`
	AllowAdditionalArgs *bool                 `yaml:"allowAdditionalArgs" help:"Whether arguments that args leaves out are allowed. By default, only if there is no args."`
	MaxCallsPerRun      int                   `yaml:"maxCallsPerRun" min:"1" help:"How often each of the tools may be called in one run."`
	Classification      run.Class             `yaml:"classification" enum:"public,internal,confidential,restricted" help:"The highest class of playbook in which the tools may be called."`

	Approval string `yaml:"approval" enum:"none,required" help:"With required, each call is shown on the ticket and waits for !approve."`
	OnReject string `yaml:"onReject" enum:"stop,continue" help:"By default !reject ends the run. With continue, the model is told and goes on."`
	Audience `yaml:",inline"`

	Pos strict.Pos
}

// Constraint declares the limits on one argument.
type Constraint struct {
	Type      string         `yaml:"type" enum:"string,number,integer,boolean,array,object" help:"The argument's type."`
	Required  bool           `yaml:"required" help:"Whether it must be given. The other limits apply only if it is."`
	Enum      []*strict.Node `yaml:"enum" help:"The only values that it may have."`
	Const     *strict.Node   `yaml:"const" help:"The only value that it may have."`
	MinLength *int           `yaml:"minLength" min:"0" help:"The fewest characters."`
	MaxLength *int           `yaml:"maxLength" min:"1" help:"The most characters."`
	Minimum   *Bound         `yaml:"minimum" help:"The lowest number."`
	Maximum   *Bound         `yaml:"maximum" help:"The highest number."`
	MaxItems  *int           `yaml:"maxItems" min:"1" help:"The most items of a list."`
	Pattern   Pattern        `yaml:"pattern" help:"A regular expression that it must match."`
	Deny      []Pattern      `yaml:"deny" help:"Regular expressions that no text in it may match."`
	Pos       strict.Pos
}

// Bound is a limit on a number.
type Bound struct {
	value float64
	exact json.Number // as it is written, if it is too large for value to have every digit
}

// UnmarshalStrict reads the number.
func (b *Bound) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	if d.Decode(n, &b.value) && n.Kind == strict.Number && math.Abs(b.value) >= 1<<53 {
		b.exact = json.Number(n.Text)
	}
}

// DescribeStrict implements [strict.Describer].
func (*Bound) DescribeStrict(s *strict.Shapes) strict.Shape { return strict.ShapeOf[float64](s) }

// Pattern is a regular expression.
type Pattern struct{ *regexp.Regexp }

// UnmarshalStrict compiles the expression.
func (p *Pattern) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	var err error
	if !n.Scalar() {
		d.Mismatch(n, "a regular expression in quotes")
	} else if p.Regexp, err = regexp.Compile(n.Text); err != nil {
		d.Faults.Errorf(n.Pos, "%v; docket reads the syntax of RE2, which has no lookaround and no backreferences", err)
	}
}

// DescribeStrict implements [strict.Describer].
func (*Pattern) DescribeStrict(s *strict.Shapes) strict.Shape { return strict.ShapeOf[string](s) }

func (g *Grant) plain() run.Grant {
	p := run.Grant{
		Server: g.Server.Value, Tool: g.Tool, Profile: g.Profile, Args: map[string]run.Constraint{}, Closed: g.Args != nil,
		Approval: g.Approval == "required", MaxCalls: g.MaxCallsPerRun, Class: g.Classification,
	}
	if g.AllowAdditionalArgs != nil {
		p.Closed = !*g.AllowAdditionalArgs
	}
	for name, c := range g.Args {
		p.Args[name] = c.plain()
	}
	return p
}

func (c Constraint) plain() run.Constraint {
	p := run.Constraint{
		Type: c.Type, Required: c.Required, MinLength: c.MinLength, MaxLength: c.MaxLength,
		MaxItems: c.MaxItems, Pattern: c.Pattern.Regexp,
	}
	if b := c.Minimum; b != nil {
		p.Minimum, p.ExactMinimum = &b.value, b.exact
	}
	if b := c.Maximum; b != nil {
		p.Maximum, p.ExactMaximum = &b.value, b.exact
	}
	for _, n := range c.values() {
		v, _ := eval.ValueOf(n.Value())
		p.Enum = append(p.Enum, eval.Encode(v))
	}
	for _, deny := range c.Deny {
		if deny.Regexp != nil {
			p.Deny = append(p.Deny, deny.Regexp)
		}
	}
	return p
}

func (c Constraint) values() []*strict.Node {
	if c.Const != nil {
		return []*strict.Node{c.Const}
	}
	return c.Enum
}

var toolName = lazy.Regexp(`^[\w./-]*\*?$`)

func (g *Grant) check(l step.Lint, earlier []Grant) {
	asks := g.OnReject != "" || g.By != nil || g.Remind > 0 || g.Timeout > 0 || g.Escalate != nil
	switch {
	case (g.Tool == "") == (g.Profile == ""):
		l.Faults.Errorf(g.Pos, `a grant needs exactly one of tool and profile; tool: "*" grants all that the step may call`)
	case !toolName.MatchString(g.Tool):
		l.Faults.Errorf(g.Pos, "%q is not the name of a tool; a * can only stand at its end", g.Tool)
	case g.Profile != "" && (g.Args != nil || g.AllowAdditionalArgs != nil):
		l.Faults.Errorf(g.Pos, "args are those of one tool; grant that tool beside the profile, and its grant counts")
	case asks && g.Approval != "required":
		l.Faults.Errorf(g.Pos, "by, remind, timeout and onReject concern an approval; add approval: required")
	case slices.ContainsFunc(earlier, func(o Grant) bool {
		return o.Server.Value == g.Server.Value && o.Tool == g.Tool && o.Profile == g.Profile
	}):
		l.Faults.Errorf(g.Pos, "%s/%s is granted twice; keep one of the two", g.Server.Value, cmp.Or(g.Tool, g.Profile))
	case g.Classification != "" && l.Class.Above(g.Classification):
		l.Faults.Warn(warning.DeniedGrant, g.Pos,
			"the playbook is %s, so every call under this grant is denied", cmp.Or(l.Class, run.Internal))
	default:
		checkGrant(l, g.Server.Pos, g.plain())
	}
	for _, name := range slices.Sorted(maps.Keys(g.Args)) {
		g.Args[name].check(l)
	}
}

// checkGrant holds a grant against the config, or against what is built in.
func checkGrant(l step.Lint, at strict.Pos, g run.Grant) {
	services := cmp.Or(l.Services, &run.Services{})
	if err := grant.Check(*services, g, l.ReadOnly); err != nil && l.Services == nil && !services.BuiltIn(g.Server) {
		l.Faults.Warn(warning.NoConfig, at, "there is no config in which to look up the server %q", g.Server)
	} else if err != nil {
		l.Faults.Errorf(at, "%v", err)
	}
}

func (c Constraint) check(l step.Lint) {
	var types []string // those that its limits apply to
	for kind, bounded := range map[string]bool{
		"string": c.MinLength != nil || c.MaxLength != nil || c.Pattern.Regexp != nil,
		"number": c.Minimum != nil || c.Maximum != nil,
		"array":  c.MaxItems != nil,
	} {
		if bounded {
			types = append(types, kind)
		}
	}
	switch re := c.Pattern.Regexp; {
	case c.Const != nil && c.Enum != nil:
		l.Faults.Errorf(c.Pos, "const is an enum of one value; keep one of the two")
	case slices.ContainsFunc(c.values(), func(n *strict.Node) bool { return n == nil || !n.Scalar() || strings.Contains(n.Text, "{{") }):
		l.Faults.Errorf(c.Pos, "enum and const take text, numbers, true and false, written out; for a value from the run, use a tool step")
	case c.Enum != nil && len(c.Enum) == 0, len(types) > 1, len(types) == 1 && c.Type != "" && types[0] != strings.Replace(c.Type, "integer", "number", 1),
		c.MinLength != nil && c.MaxLength != nil && *c.MinLength > *c.MaxLength,
		c.Minimum != nil && c.Maximum != nil && c.Minimum.value > c.Maximum.value:
		l.Faults.Errorf(c.Pos, "no value can meet all of these limits; check that they fit one type, and that each minimum is below its maximum")
	case re != nil && !strings.HasPrefix(re.String(), "^"):
		l.Faults.Warn(warning.UnanchoredPattern, c.Pos,
			"the pattern %s may match anywhere in the text; put ^ before it and $ after it", re)
	}
}
