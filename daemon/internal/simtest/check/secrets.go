package check

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// disguises returns the forms in which a secret tends to be printed.
func disguises(secret string) []string {
	encoded := base64.RawStdEncoding.EncodeToString([]byte(secret))
	return []string{secret, url.QueryEscape(secret), encoded[:len(encoded)-1]}
}

// secrets looks for every secret in all that leaves docket, encrypted or not.
func (a *audit) secrets() {
	forms := map[string][]string{}
	for name, value := range a.Secrets {
		forms[name] = disguises(value)
	}
	for i, value := range slices.Concat(a.Keys, a.Tokens) {
		forms[fmt.Sprint("key or token ", i+1)] = disguises(value)
	}
	search := func(at moment, where, text string, granted func(name string) bool) {
		for name, all := range forms {
			if slices.ContainsFunc(all, func(form string) bool { return strings.Contains(text, form) }) && (granted == nil || !granted(name)) {
				a.flag(NoSecrets, at, "the secret %s is in %s", name, where)
			}
		}
	}
	for _, q := range a.requests {
		if q.Write() {
			search(q.Sent, "a request", q.URL+q.Body, nil)
		}
		if q.Leak {
			a.flag(NoSecrets, q.Sent, "the token went to the attachment host")
		}
	}
	for _, r := range slices.Concat(a.Records, a.folded) {
		search(r.Change.Moment, "a record", string(r.plain), nil)
		if r.Run == nil || r.sealed {
			continue
		}
		if p := a.playbook(r.Run.Playbook); p != nil && p.confidential() && len(r.Run.Steps) > 0 {
			a.flag(NoSecrets, r.Change.Moment, "%s is confidential, and its record is not encrypted", r.Run)
		}
	}
	for _, content := range a.blobs {
		search(a.booted, "an attachment", string(content), nil)
	}
	for _, line := range a.logged {
		search(line.Moment, "the log", line.Detail, nil)
	}
	for _, call := range a.Calls {
		spec := a.playbook(call.Playbook).step(call.Step)
		for _, u := range call.Uses {
			search(u.At, "what a model or a tool got from "+call.String(), fmt.Sprint(u.Prompt, u.Args), nil)
		}
		handed := strings.Join(append(slices.Collect(maps.Values(call.Env)), call.Action, call.Input), "\n")
		search(call.Began, "what was handed to "+call.String(), handed, func(name string) bool {
			return spec != nil && (strings.Contains(fmt.Sprint(spec.Secrets), name) || strings.Contains(fmt.Sprint(spec.HTTP), "secrets."+name))
		})
	}
}

func (p *playbook) confidential() bool {
	return p.Classification != "" && p.Classification != "public" && p.Classification != "internal"
}
