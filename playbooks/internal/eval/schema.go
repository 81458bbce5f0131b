package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"docket/playbooks/strict"
)

// Schema is a compiled JSON Schema. A nil Schema accepts everything.
type Schema struct {
	compiled *jsonschema.Schema
	shape    *Type
	document map[string]any
}

// Library compiles the schemas of one playbook.
type Library struct {
	named  map[string]any
	broken bool // a named schema has a fault, which is not reported again
	faults *strict.Faults
}

const schemaURL = "docket:///playbook.json"

// NewLibrary checks the schemas that "#/schemas/Name" refers to.
func NewLibrary(named map[string]*strict.Node, faults *strict.Faults) *Library {
	l := &Library{named: map[string]any{}, faults: faults}
	for name := range named {
		l.named[name] = true // so that each is first judged alone
	}
	before := len(*faults)
	for _, n := range named {
		l.Compile(n)
	}
	l.broken = (*faults)[before:].Failed()
	for name, n := range named {
		l.named[name] = n.Value()
	}
	return l
}

// Compile compiles a schema. If it has faults, the result accepts everything.
func (l *Library) Compile(n *strict.Node) *Schema {
	if n == nil {
		return nil
	}
	doc, ok := n.Value().(map[string]any)
	if !ok {
		l.faults.Errorf(n.Pos, "a schema must be a mapping, such as { type: object }, not %s", n)
		return &Schema{}
	}
	before := len(*l.faults)
	l.keywords(n)
	if (*l.faults)[before:].Failed() {
		return &Schema{}
	}
	doc["schemas"] = l.named
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.AssertFormat()
	c.UseLoader(jsonschema.SchemeURLLoader{}) // no file and no network
	var compiled *jsonschema.Schema
	err := c.AddResource(schemaURL, doc)
	if err == nil {
		compiled, err = c.Compile(schemaURL)
	}
	if err != nil {
		l.report(n, err)
		return &Schema{}
	}
	return &Schema{compiled, typeOf(compiled, map[*jsonschema.Schema]*Type{}), doc}
}

func (l *Library) report(n *strict.Node, err error) {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok && !l.broken {
			first := leaves(cause)[0]
			l.faults.Errorf(n.Find(first.InstanceLocation...).Pos, "the schema is not valid here: %s", finding(first))
		}
		return
	}
	l.faults.Errorf(n.Pos, "the schema is not valid: %s", strings.ReplaceAll(err.Error(), schemaURL, ""))
}

// The keywords of JSON Schema, by what they hold.
var (
	holdSchema  = strings.Fields("items additionalProperties not if then else contains propertyNames unevaluatedItems unevaluatedProperties additionalItems contentSchema allOf anyOf oneOf prefixItems")
	holdSchemas = strings.Fields("properties patternProperties dependentSchemas $defs definitions")
	allKeywords = slices.Concat(holdSchema, holdSchemas, strings.Fields(`type enum const required default title description examples format pattern
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems minContains maxContains
		minProperties maxProperties dependentRequired dependencies deprecated readOnly writeOnly contentEncoding contentMediaType $ref $schema $comment`))
)

// keywords reports what JSON Schema would pass over, such as a misspelt keyword.
func (l *Library) keywords(n *strict.Node) {
	for _, item := range n.Items {
		l.keywords(item)
	}
	for _, p := range n.Pairs {
		switch key := p.Key.Text; {
		case key == "$ref":
			l.reference(p.Value)
		case slices.Contains(holdSchema, key):
			l.keywords(p.Value)
		case slices.Contains(holdSchemas, key):
			for _, inner := range p.Value.Pairs {
				l.keywords(inner.Value)
			}
		case !slices.Contains(allKeywords, key) && !strings.HasPrefix(key, "x-"):
			fix := cmp.Or(strict.Suggest(key, allKeywords), "; the keys of an object go under properties")
			l.faults.Errorf(p.Key.Pos, "%s is not a keyword of JSON Schema%s", p.Key, fix)
		default:
			if _, err := ValueOf(p.Value.Value()); err != nil {
				l.faults.Errorf(p.Value.Pos, "the schema is not valid here: %v", err)
			}
		}
	}
}

func (l *Library) reference(n *strict.Node) {
	name, named := strings.CutPrefix(n.Text, "#/schemas/")
	name, _, _ = strings.Cut(name, "/")
	switch {
	case !strings.HasPrefix(n.Text, "#"):
		l.faults.Errorf(n.Pos, `a $ref must point into this playbook, and be in quotes: "#/schemas/Name"`)
	case named && l.named[name] == nil:
		l.faults.Errorf(n.Pos, "there is no %q under schemas%s", name, strict.Suggest(name, slices.Sorted(maps.Keys(l.named))))
	}
}

// Type returns what the schema says of its values.
func (s *Schema) Type() *Type {
	if s == nil {
		return nil
	}
	return s.shape
}

// Validate returns the first few things that are wrong with a value, on one line.
func (s *Schema) Validate(v any) error {
	const most = 5
	if s == nil || s.compiled == nil {
		return nil
	}
	err := s.compiled.Validate(v)
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var findings []string
	for _, leaf := range leaves(invalid) {
		if len(findings) == most {
			findings = append(findings, "and more")
			break
		}
		findings = append(findings, s.explain(invalid, leaf))
	}
	return errors.New(strings.Join(slices.Compact(findings), "; "))
}

func leaves(e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(e.Causes) == 0 {
		return []*jsonschema.ValidationError{e}
	}
	var all []*jsonschema.ValidationError
	for _, cause := range e.Causes {
		all = append(all, leaves(cause)...)
	}
	slices.SortStableFunc(all, func(a, b *jsonschema.ValidationError) int {
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	})
	return all
}

func finding(e *jsonschema.ValidationError) string {
	where := strings.Join(e.InstanceLocation, ".")
	if rule := rule(e.ErrorKind); rule != "" {
		return cmp.Or(where, "it") + " " + rule
	}
	return strings.TrimPrefix(where+": "+e.ErrorKind.LocalizedString(message.NewPrinter(language.English)), ": ")
}

// rule words the commonest findings for people who never saw the schema.
func rule(k jsonschema.ErrorKind) string {
	limit := func(r *big.Rat) string { f, _ := r.Float64(); return strconv.FormatFloat(f, 'f', -1, 64) }
	switch k := k.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strict.Or(k.Want), k.Got)
	case *kind.Enum:
		return "must be " + strict.Or((&Type{Enum: k.Want}).choices())
	case *kind.Required:
		return "lacks " + strings.Join(k.Missing, ", ")
	case *kind.AdditionalProperties:
		return "cannot have " + strings.Join(slices.Sorted(slices.Values(k.Properties)), ", ")
	case *kind.Pattern:
		return "must match " + k.Want
	case *kind.Minimum:
		return "must be at least " + limit(k.Want)
	case *kind.Maximum:
		return "must be at most " + limit(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items", k.Want)
	}
	return ""
}
