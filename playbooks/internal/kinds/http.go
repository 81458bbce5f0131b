package kinds

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// requestTimeout holds for a request whose step has no timeout.
const requestTimeout = time.Minute

// HTTP is one request.
type HTTP struct {
	URL     *eval.Template            `yaml:"url,required,short" help:"The address. Each {{ }} is escaped for the part that it stands in."`
	Method  strict.At[string]         `yaml:"method" help:"GET, or POST if there is a body, unless it is set."`
	Headers map[string]*eval.Template `yaml:"headers" help:"Header values by name."`
	Query   map[string]*eval.Template `yaml:"query" help:"Parameters to add to the URL."`
	Body    *eval.Data                `yaml:"body" help:"A mapping or a list is sent as JSON, and text as it is."`
	Form    map[string]*eval.Template `yaml:"form" help:"Fields to send as a form, in place of a body."`
	Expect  []int                     `yaml:"expect" min:"100" max:"599" help:"The statuses that count as success; by default any 2xx."`
}

var (
	methods    = []string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"}
	headerName = lazy.Regexp("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	openHost   = lazy.Regexp(`(?i)^https?://[^/?#]*\w\{\{[^{}]*\}\}($|[/?#])`)
)

func (h *HTTP) method() string {
	if h.Method.Value == "" && (h.Body != nil || h.Form != nil) {
		return http.MethodPost
	}
	return cmp.Or(strings.ToUpper(h.Method.Value), http.MethodGet)
}

// Check implements [step.Kind].
func (h *HTTP) Check(l step.Lint) step.Traits {
	l.Scope = l.With("secrets", &eval.Type{Kinds: eval.Object, Elem: eval.Is(eval.String)})
	switch i := slices.Index(methods, h.method()); {
	case i < 0:
		l.Faults.Errorf(h.Method.Pos, "unknown method %q%s", h.Method.Value, strict.Suggest(h.Method.Value, methods))
	case l.ReadOnly && i > slices.Index(methods, http.MethodPost): // a query can be a POST
		l.Faults.Errorf(h.Method.Pos, "a %s request writes, so it can be neither a read-only step nor a check", h.method())
	}
	if h.URL != nil {
		checkURL(l, h.URL)
	}
	for name, value := range h.Headers {
		if !headerName.MatchString(name) {
			l.Faults.Errorf(l.Pos, "%q cannot be the name of a header; use letters, digits and hyphens", name)
		}
		l.Template(value)
	}
	l.Templates(slices.Concat(slices.Collect(maps.Values(h.Query)), slices.Collect(maps.Values(h.Form)))...)
	if l.Data(h.Body); h.Body != nil {
		h.checkBody(l)
	}
	return step.Traits{Output: eval.ObjectOf(map[string]*eval.Type{
		"status": eval.Is(eval.Number), "headers": {Kinds: eval.Object, Elem: eval.Is(eval.String)}, "body": nil,
	})}
}

func (h *HTTP) checkBody(l step.Lint) {
	at, text := h.Body.Node().Pos, h.Body.Template()
	if h.Form != nil {
		l.Faults.Errorf(at, "a request has a body or a form, not both")
	}
	if len(text.Exprs()) > 0 && strings.IndexAny(strings.TrimSpace(text.Lead()), "{[") == 0 {
		l.Faults.Errorf(at, "a value with a quote in it would break this JSON; write the body as a YAML mapping, and docket encodes it")
	}
}

// checkURL checks an address, and that whoever writes a ticket cannot choose its host.
func checkURL(l step.Lint, t *eval.Template) {
	l.Template(t)
	lead := strings.ToLower(strings.TrimSpace(t.Lead()))
	_, host, _ := strings.Cut(lead, "://")
	switch {
	case lead == "" && len(t.Exprs()) > 0, host == "" && len(t.Exprs()) > 0 && strings.HasPrefix(lead, "http"):
		e := t.Exprs()[0]
		typed := slices.ContainsFunc(e.Paths(), func(p eval.Path) bool { return p[0] == "ticket" || p[0] == "event" || p[0] == "input" })
		_, after, _ := strings.Cut(t.String(), "}}")
		if known := l.Expr(e); typed && (known == nil || known.Enum == nil) && (lead == "" || !strings.HasPrefix(after, ".") && !strings.HasPrefix(after, "-")) {
			l.Faults.Errorf(e.Pos(), "whoever writes on the ticket could choose where this request goes; write the host out, or limit %s with an enum", e)
		}
	case !strings.HasPrefix(lead, "http://") && !strings.HasPrefix(lead, "https://"):
		l.Faults.Errorf(t.Pos(), "a URL must start with https:// or http://")
	case openHost.MatchString(t.String()):
		l.Faults.Errorf(t.Pos(), "this {{ }} would become part of the host's name; put a / before it")
	case len(t.Exprs()) == 0 && !isURL(t.String()):
		l.Faults.Errorf(t.Pos(), "this is not a valid URL; check its host, and write a %% as %%25")
	}
}

func isURL(text string) bool {
	u, err := url.Parse(strings.TrimSpace(text))
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// Next implements [step.Kind].
func (h *HTTP) Next(c *step.Call) (step.Move, error) {
	if result, ok := c.Signal.(run.Result); ok {
		output, err := step.Output(result)
		if err != nil && result.Outcome == run.Done { // a probe answered in its place
			output, err = stdout(result), nil
		}
		return step.Move{Output: output}, err
	}
	secrets := map[string]any{}
	for name, value := range c.Secrets {
		secrets[name] = value
	}
	request, err := h.request(c.Env.With("secrets", secrets))
	return step.Move{Do: &run.Effect{HTTP: request, Timeout: requestTimeout}}, err
}

func (h *HTTP) request(env eval.Env) (_ *run.Request, err error) {
	r := &run.Request{Method: h.method(), Header: http.Header{}, Expect: h.Expect}
	if r.URL, err = h.address(env); err != nil {
		return nil, err
	}
	var contentType string
	if r.Body, contentType, err = h.body(env); err != nil {
		return nil, err
	} else if contentType != "" {
		r.Header.Set("Content-Type", contentType)
	}
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		value, err := h.Headers[name].Line(env)
		if err != nil {
			return nil, err
		}
		r.Header.Set(name, value)
	}
	return r, nil
}

func (h *HTTP) address(env eval.Env) (string, error) {
	address, err := h.URL.URL(env)
	if err != nil {
		return "", err
	} else if !isURL(address) {
		return "", step.Faultf("%s does not give an http or https URL", h.URL)
	}
	query, err := encodeForm(h.Query, env)
	if query == "" {
		return address, err
	}
	address, _, _ = strings.Cut(address, "#")
	if strings.Contains(address, "?") {
		return address + "&" + query, nil
	}
	return address + "?" + query, nil
}

func (h *HTTP) body(env eval.Env) (data []byte, contentType string, err error) {
	if h.Form != nil {
		form, err := encodeForm(h.Form, env)
		return []byte(form), "application/x-www-form-urlencoded", err
	}
	v, err := h.Body.Value(env)
	if err != nil || h.Body == nil {
		return nil, "", err
	}
	if text, ok := v.(string); ok {
		return []byte(text), "text/plain; charset=utf-8", nil
	}
	return eval.Encode(v), "application/json", nil
}

func encodeForm(fields map[string]*eval.Template, env eval.Env) (string, error) {
	form := url.Values{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, err := fields[name].Text(env)
		if err != nil {
			return "", err
		}
		form.Set(name, value)
	}
	return form.Encode(), nil
}

// Describe implements [step.Kind].
func (h *HTTP) Describe(env eval.Env) string { return "send " + h.method() + " " + h.URL.Sketch(env) }
