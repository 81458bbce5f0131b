package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
)

// oddTools have schemas that providers refuse as they are. One describes itself anew in each process.
const oddTools = `{"tools":[
	{"name":"find","description":"Finds, as process %d.","inputSchema":{"type":"object",
		"properties":{"ids":{"type":"array"},"kind":{"const":"bug"}}}},
	{"name":"echo","inputSchema":{"anyOf":[{"properties":{"id":{"enum":[9007199254740993]}},"required":["id"]},
		{"required":["name"]}]}}]}`

// oddMain is the program odd-mcp: a server of 2024-11-05 that prints among its messages.
// Its argument says whether it exits on, ignores or refuses a newer handshake.
func oddMain() {
	fmt.Println("odd-mcp is listening on stdio")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				ProtocolVersion, Name string
				Arguments             json.RawMessage
			}
		}
		_ = json.Unmarshal(lines.Bytes(), &m)
		reply := func(key, value string) {
			line, _ := json.Marshal(jsonObject{"jsonrpc": "2.0", "id": m.ID, key: json.RawMessage(value)})
			fmt.Printf("handling %s\n%s\n", m.Method, line)
		}
		switch {
		case m.ID == nil:
		case m.Method == "initialize" && m.Params.ProtocolVersion == "2024-11-05":
			reply("result", `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},`+
				`"serverInfo":{"name":"odd","version":"0"}}`)
		case m.Method == "tools/list":
			reply("result", fmt.Sprintf(oddTools, os.Getpid()))
		case m.Params.Name == "echo":
			reply("result", `{"content":[{"type":"text","text":"Echoed."}],`+
				`"structuredContent":`+string(m.Params.Arguments)+`}`)
		case m.Params.Name == "find" && string(m.Params.Arguments) == "{}":
			reply("error", `{"code":-32603,"message":"ids is required"}`)
		case m.Params.Name == "find":
			reply("result", `{"content":[{"type":"text","text":"Found one."}],`+
				`"structuredContent":{"id":9007199254740993}}`)
		case os.Args[1] == "exits":
			os.Exit(1)
		case os.Args[1] == "refuses":
			reply("error", `{"code":-32602,"message":"Unsupported protocol version"}`)
		}
	}
}

// everything starts the reference server with a transport over HTTP. Given a port it
// would listen on every interface, so it gets a socket, behind a proxy on loopback.
func (w *world) everything(args []string) {
	dir, err := os.MkdirTemp("", "mcp")
	w.ts.Check(err)
	socket := filepath.Join(dir, "s")
	cmd := exec.Command("mcp-server-everything", args[0])
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PORT=" + socket}
	w.ts.Check(cmd.Start())
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "localhost" },
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}},
	})
	w.ts.Defer(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		proxy.Close()
		_ = os.RemoveAll(dir)
	})
	w.await("the server to listen", func() (bool, string) {
		_, err := os.Stat(socket)
		return err == nil, fmt.Sprint(err)
	})
	w.ts.Setenv("EVERYTHING_URL", proxy.URL)
}
