package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"docket/internal/retry"
)

// The paths that docket uses. %s stands for the namespace.
const (
	jobs    = "/apis/batch/v1/namespaces/%s/jobs/"
	secrets = "/api/v1/namespaces/%s/secrets/"
	pods    = "/api/v1/namespaces/%s/pods/"
	events  = "/api/v1/namespaces/%s/events/"
	reviews = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
)

const (
	requestTimeout = time.Minute
	maxReply       = 64 << 20
	// outage is how long a step waits for the API server before it fails, unstarted.
	outage = 2 * time.Minute
)

var policy = retry.Policy{First: shortestLook, Longest: longestLook, Within: outage}

// client speaks to an API server about one namespace.
type client struct {
	server, namespace string
	http              *http.Client
	token             func(context.Context) (string, error) // "" if a certificate says who docket is
}

// refusal is an answer of the API server that is not a success.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string {
	switch r.status {
	case http.StatusUnauthorized:
		return "Kubernetes does not accept docket's credentials; renew those in kubernetes.kubeconfig"
	case http.StatusForbidden:
		return "Kubernetes says: " + r.message + "; docket doctor lists the rights that are missing"
	}
	return "Kubernetes says: " + r.message
}

func is(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

// passing reports whether a request that failed is worth making again.
func passing(err error) bool {
	r, answered := errors.AsType[*refusal](err)
	return err != nil && (!answered || r.status == http.StatusTooManyRequests || r.status >= http.StatusInternalServerError)
}

// patiently repeats a request for as long as it fails in passing, up to an outage's length.
func (c *client) patiently(ctx context.Context, method, path string, in object, out any) error {
	return policy.Do(ctx, passing, func() error { return c.call(ctx, method, path, in, out) })
}

func (c *client) get(ctx context.Context, path string, out any) error {
	return c.call(ctx, http.MethodGet, path, nil, out)
}

// call makes one request. out takes the reply's JSON, unless it is for its bytes or its header.
func (c *client) call(ctx context.Context, method, path string, in object, out any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := c.request(ctx, method, path, in)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no answer from Kubernetes at %s (%w)", req.URL.Host, failure.Err)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	if err != nil {
		return fmt.Errorf("no whole answer from Kubernetes (%w)", err)
	}
	if resp.StatusCode/100 != 2 {
		var status struct{ Message string }
		_ = json.Unmarshal(body, &status) // a proxy may have answered
		return &refusal{resp.StatusCode, cmp.Or(strings.TrimSpace(status.Message), resp.Status)}
	}
	switch out := out.(type) {
	case nil:
	case *[]byte:
		*out = body
	case *http.Header:
		*out = resp.Header
	default:
		if err := json.Unmarshal(body, out); err != nil {
			return fmt.Errorf("%s does not answer as Kubernetes does (%w)", req.URL.Host, err)
		}
	}
	return nil
}

func (c *client) request(ctx context.Context, method, path string, in object) (*http.Request, error) {
	path, query, _ := strings.Cut(path, "?")
	address := c.server + strings.TrimSuffix(strings.Replace(path, "%s", c.namespace, 1), "/")
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in) // it holds plain values
	}
	if method == http.MethodPost {
		query = strings.TrimPrefix(query+"&fieldValidation=Strict", "&")
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(address+"?"+query, "?"), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "docket")
	if req.Header.Set("Content-Type", "application/json"); method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}
	token, err := c.token(ctx)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return req, err
}
