package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"docket/playbooks/internal/plain"
	"docket/playbooks/run"
)

const logSize = 64 << 10

// output is what a playbook sees of a reply.
type output struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"` // by lower-case name
	Body    any               `json:"body"`    // JSON, or else text
}

func result(r *run.Request, host string, reply *http.Response, body []byte) run.Result {
	status := strings.TrimSpace(fmt.Sprint(reply.StatusCode, " ", http.StatusText(reply.StatusCode)))
	answered := host + " answered " + status
	body = decompress(reply.Header, body)
	whole := len(body) <= run.MaxOutput
	body = toUTF8(reply.Header, body)
	res := run.Result{Outcome: run.Errored, Log: excerpt(body)}
	if encoded := encode(reply, body); whole && len(encoded) <= run.MaxOutput {
		res.Output = encoded
	}
	switch {
	case !r.Accepts(reply.StatusCode) && reply.StatusCode/100 == 3:
		res.Error = answered + ", a redirect that is not safe to follow; use the address that it leads to"
	case !r.Accepts(reply.StatusCode):
		res.Error = answered
	case res.Output == nil:
		res.Error = fmt.Sprintf("%s, but with more than the %d MiB that a step's output may have; ask for less, or fetch it in a run step", answered, run.MaxOutput>>20)
	default:
		res.Outcome = run.Done
	}
	return res
}

func encode(reply *http.Response, body []byte) []byte {
	out := output{Status: reply.StatusCode, Headers: map[string]string{}}
	for name, values := range reply.Header {
		out.Headers[strings.ToLower(name)] = headerText(strings.Join(values, ", "))
	}
	// Many servers mislabel an object or a list. But 1.10 as plain text is a version.
	declared := strings.Contains(strings.ToLower(out.Headers["content-type"]), "json")
	if json.Valid(body) && (declared || bytes.IndexAny(bytes.TrimSpace(body), "{[") == 0) {
		out.Body = run.JSON(body)
	} else {
		out.Body = plain.Text(string(body))
	}
	var encoded bytes.Buffer
	enc := json.NewEncoder(&encoded)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(out) // text and valid JSON always encode
	return bytes.TrimSpace(encoded.Bytes())
}

// excerpt returns the start of a body. It cuts between words where it can, since
// half a secret would not be recognised.
func excerpt(body []byte) string {
	if len(body) > logSize {
		body = body[:logSize]
		if cut := bytes.LastIndexAny(body, " \n\","); cut > 0 {
			body = body[:cut]
		}
	}
	return strings.ToValidUTF8(string(body), "\ufffd")
}
