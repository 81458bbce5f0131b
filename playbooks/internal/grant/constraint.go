package grant

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// constrain returns the first way in which arguments exceed a grant.
func constrain(g run.Grant, args map[string]any) error {
	bounded := slices.Sorted(maps.Keys(g.Args))
	for _, name := range slices.Sorted(maps.Keys(args)) {
		// Some servers read "Path" as "path".
		alias := slices.ContainsFunc(bounded, func(other string) bool { return strings.EqualFold(name, other) })
		if _, named := g.Args[name]; !named && (g.Closed || alias) {
			return fmt.Errorf("the argument %.40q is not allowed", name)
		}
	}
	for _, name := range bounded {
		value, given := args[name]
		if !given && g.Args[name].Required {
			return fmt.Errorf("the argument %s is required", name)
		} else if err := holds(g.Args[name], value); given && err != nil {
			return fmt.Errorf("the argument %s %w", name, err)
		}
	}
	return nil
}

// holds checks one value. A bound that does not apply to its type is not met.
func holds(c run.Constraint, v any) error {
	text, isText := v.(string)
	list, isList := v.([]any)
	_, isNumber := number(v)
	least, most := bound(c.Minimum, c.ExactMinimum), bound(c.Maximum, c.ExactMaximum)
	length := utf8.RuneCountInString(text)
	switch {
	case c.Type != "" && !isType(v, c.Type):
		return errors.New("must be of type " + c.Type)
	case c.Enum != nil && !slices.ContainsFunc(c.Enum, func(one run.JSON) bool { return string(one) == string(eval.Encode(v)) }):
		return fmt.Errorf("must be one of %s", eval.Encode(c.Enum))
	case c.MinLength != nil && (!isText || length < *c.MinLength):
		return fmt.Errorf("must be text of at least %d characters", *c.MinLength)
	case c.MaxLength != nil && (!isText || length > *c.MaxLength):
		return fmt.Errorf("must be text of at most %d characters", *c.MaxLength)
	case least != "" && (!isNumber || exactly(v).Cmp(exactly(least)) < 0):
		return fmt.Errorf("must be a number from %s up", least)
	case most != "" && (!isNumber || exactly(v).Cmp(exactly(most)) > 0):
		return fmt.Errorf("must be a number up to %s", most)
	case c.MaxItems != nil && (!isList || len(list) > *c.MaxItems):
		return fmt.Errorf("must be a list of at most %d items", *c.MaxItems)
	case c.Pattern != nil && (!isText || !c.Pattern.MatchString(text)):
		return fmt.Errorf("must be text that matches %s", c.Pattern)
	case slices.ContainsFunc(c.Deny, func(re *regexp.Regexp) bool { return occurs(re, v) }):
		return errors.New("holds something that is not allowed")
	}
	return nil
}

// bound returns a limit with all its digits, or "" if there is none.
func bound(rounded *float64, exact json.Number) json.Number {
	if rounded == nil || exact != "" {
		return exact
	}
	return json.Number(eval.Encode(*rounded))
}

// exactly returns a number as its JSON has it.
func exactly(number any) *big.Rat {
	n, _ := new(big.Rat).SetString(string(eval.Encode(number)))
	return n
}

// limits returns what a model is told of a grant's arguments.
func limits(g run.Grant) string {
	type told struct {
		run.Constraint
		Minimum json.Number `json:"minimum,omitempty"`
		Maximum json.Number `json:"maximum,omitempty"`
	}
	args := map[string]told{}
	for name, c := range g.Args {
		args[name] = told{c, bound(c.Minimum, c.ExactMinimum), bound(c.Maximum, c.ExactMaximum)}
	}
	return string(eval.Encode(args))
}

func number(v any) (float64, bool) {
	switch v := v.(type) {
	case int:
		return float64(v), true
	case float64:
		return v, true
	case json.Number:
		n, err := v.Float64()
		return n, err == nil
	}
	return 0, false
}

func isType(v any, name string) bool {
	switch v.(type) {
	case string:
		return name == "string"
	case bool:
		return name == "boolean"
	case []any:
		return name == "array"
	case map[string]any:
		return name == "object"
	}
	n, ok := number(v)
	return ok && (name == "number" || name == "integer" && n == math.Trunc(n))
}

// occurs reports whether any string in v matches, keys included.
func occurs(re *regexp.Regexp, v any) bool {
	switch v := v.(type) {
	case string:
		return re.MatchString(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return occurs(re, item) })
	case map[string]any:
		for key, item := range v {
			if re.MatchString(key) || occurs(re, item) {
				return true
			}
		}
	}
	return false
}
