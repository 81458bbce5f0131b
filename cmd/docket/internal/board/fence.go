package board

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
)

const fenced = "the board reaches nothing beyond this machine"

// newFence starts a proxy that refuses every request. The daemon uses it for all
// but loopback, so an http step or a push that is tried out does no harm.
func newFence() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			http.Error(w, fenced, http.StatusForbidden)
			return
		}
		defer conn.Close()
		// Of a refused tunnel, clients report only the status line.
		fmt.Fprintf(conn, "HTTP/1.1 403 %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%[1]s", fenced, len(fenced))
	}))
}

// behind returns the variables that put a program behind a fence, but for some hosts.
func behind(fence *httptest.Server, except []string) []string {
	direct := append([]string{"localhost", "127.0.0.1", "::1"}, except...)
	return []string{
		"http_proxy=" + fence.URL, "https_proxy=" + fence.URL, "no_proxy=" + strings.Join(direct, ","),
		"GIT_SSH_COMMAND=echo " + fenced + " >&2; false",
	}
}
