package agentix

import (
	"docket/internal/lazy"
	"docket/playbooks/internal/redact"
)

// An event comes from outside, so it can hold secrets that docket was never told of.
var (
	secretKey  = lazy.Regexp(`(?i)(passw(or)?d|secret|token|(api|access|private)[_-]?key|authorization|credentials?|cookie)$`)
	tokenShape = lazy.Regexp(`\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|sk-[\w-]{20,}|pk_\d+_\w{20,}|xox[abprs]-[\w-]{10,}|` +
		`A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+|Bearer [\w.~+/=-]{16,})|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(-----END [A-Z ]*-----)?`)
)

// mask returns v without what looks like a secret, by its key or by its shape.
func mask(v any) any {
	switch v := v.(type) {
	case string:
		return tokenShape.ReplaceAllString(v, redact.Mark)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mask(item)
		}
		return items
	case map[string]any:
		masked := make(map[string]any, len(v))
		for key, item := range v {
			if _, isText := item.(string); isText && secretKey.MatchString(key) {
				item = redact.Mark
			}
			masked[key] = mask(item)
		}
		return masked
	}
	return v
}
