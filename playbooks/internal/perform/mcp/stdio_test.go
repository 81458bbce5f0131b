package mcp

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// soon checks what comes of a call, and that it takes less than 20 s of virtual time.
func soon(t *testing.T, name string, s script, want string) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			session, err := start(t, s)
			if got := outcome(t, session, err); !strings.HasSuffix(got, want) || time.Since(began) >= 20*time.Second {
				t.Errorf("after %v: %.300s\nwant %s", time.Since(began), got, want)
			}
		})
	})
}

func TestAServerOfAnyAgeIsCalled(t *testing.T) {
	for way, prints := range map[string]string{
		"exits on":            exits,
		"ignores":             "",
		"refuses":             refuses(`{"code":-32602,"message":"Unsupported protocol version"}`),
		"refuses with no id,": `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Invalid Request"}}` + "\n",
	} {
		soon(t, way+" discover", on(discover, prints), "hello")
		soon(t, way+" a newer version", func(m asked) string {
			if m.Method == discover || m.Method == initialize && m.Params.ProtocolVersion != "2024-11-05" {
				return prints
			}
			return asUsual
		}, "hello")
		soon(t, way+" initialize", func(m asked) string {
			if m.Method == discover {
				return answers(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
			}
			return on(initialize, prints)(m)
		}, "hello")
	}
	soon(t, "names its version", func(m asked) string {
		if m.Method == initialize && m.Params.ProtocolVersion != "2025-03-26" {
			return refuses(`{"code":-32602,"message":"Unsupported","data":{"supported":["2025-03-26"]}}`)
		}
		return asUsual
	}, "hello")
	soon(t, "has a version of its own", on(initialize, answers(`{"protocolVersion":"0.1.0","capabilities":[]}`)),
		"hello")
	soon(t, "never starts", on(initialize, exits), "cannot connect to the server odd: exit status 1")
	soon(t, "wants a key", on(initialize, refuses(`{"code":-32000,"message":"no key"}`)),
		"it answered with error -32000: no key")
}

func TestASlowServerIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var versions []string
		session, err := start(t, func(m asked) string {
			if m.Method == initialize || m.Method == discover {
				time.Sleep(time.Minute)
				mu.Lock()
				defer mu.Unlock()
				versions = append(versions, m.Params.ProtocolVersion)
			}
			return asUsual
		})
		if got := outcome(t, session, err); got != "hello" || versions[0] != usual.version {
			t.Errorf("%s, after the handshakes %q", got, versions)
		}
	})
}

func TestWhatIsNoMessageIsPassedOver(t *testing.T) {
	for _, junk := range []string{
		"Server running on stdio\n", "\ufeff", "Loading...", "\x1b[32mready\x1b[0m\r\n", "\xff\xfe\n", "42\n",
		"[info] up\n", "{\n", "{ a: 1 }",
		`{"level":30,"id":$ID,"error":"boom"}` + "\n", `{"method":"GET"}` + "\n", `{"cut":[` + "\n",
		"{\n  port: 80\n}\n",
		`got {"jsonrpc":"2.0","id":$ID,"method":"tools/call"}` + "\n",
		`sending {"jsonrpc":"2.0","id":$ID,"result":{"cont…` + "\n",
		`{"jsonrpc":"2.0","method":"notifications/message","params":7}` + "\n",
		`{"jsonrpc":"2.0","id":1,"result":{"again":true}}` + "\n",
	} {
		soon(t, junk, on(callTool, junk+says("hello")), "hello")
	}
	soon(t, "before the result", on(callTool, `at {50%} {"result":"hello","jsonrpc":"2.0","id":$ID}`+"\n"), "hello")
	session, err := start(t, on(callTool, "a plain line\n"+says("hello")))
	if got := outcome(t, session, err); got != "hello" || session.Log() != "a plain line\n" {
		t.Errorf("got %s, and the log %q", got, session.Log())
	}
}

func TestNoReplyHangsACall(t *testing.T) {
	const hello = `{"content":[{"type":"text","text":"hello"}]}`
	for prints, want := range map[string]string{
		strings.TrimSpace(says("hello")):                                            "hello",
		"[" + strings.TrimSpace(says("hello")) + "]\n":                              "hello",
		"{\n \"jsonrpc\": \"2.0\",\n \"id\": $ID,\n \"result\": " + hello + "\n}\n": "hello",
		`{"jsonrpc":"2.0","id":"$ID","error":null,"result":` + hello + "}\n":        "hello",
		`{"id":$ID,"result":` + hello + "}\n":                                       "hello",

		refuses(`{"code":-32602,"message":"Invalid","data":{"path":"name"}}`): `failed: Invalid {"path":"name"}`,
		refuses(`{"code":-32603,"message":"name is required"}`):               "failed: name is required (in doubt)",
		refuses(`{"code":"ENOENT","message":"no file"}`):                      "failed: no file (in doubt)",
		refuses(`"no file"`): "failed: no file (in doubt)",
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no"}}` + "\n": "failed: no (in doubt)",

		`{"jsonrpc":"2.0","id":99,"result":` + hello + "}\n": "it answered request 2 with the id 99 (in doubt)",
		`{"jsonrpc":"2.0","id":1,"result":` + hello + "}\n":  "it answered request 2 with the id 1 (in doubt)",
		`{"jsonrpc":"2.0","id":$ID}` + "\n":                  "neither a result nor an error (in doubt)",

		answers(`{"n":NaN}`): `its reply is not JSON: {"jsonrpc":"2.0","id":2,"result":{"n":NaN}} (in doubt)`,
		exits:                "no result came from odd/look: exit status 1 (in doubt)",
	} {
		soon(t, want, on(callTool, prints), want)
	}
	soon(t, "too large", on(callTool, says(strings.Repeat("a", maxMessage))),
		"its reply is larger than 16 MiB (in doubt)")
}

func TestAnAnswerToANotificationIsNotTakenForTheReply(t *testing.T) {
	for _, stray := range []string{`"error":{"code":-32601,"message":"Method not found"}`, `"result":{}`} {
		synctest.Test(t, func(t *testing.T) {
			session, err := start(t, func(m asked) string {
				if m.Method == callTool {
					time.Sleep(time.Minute)
				} else if m.ID == nil {
					time.Sleep(time.Second)
					return `{"jsonrpc":"2.0","id":null,` + stray + "}\n"
				}
				return asUsual
			})
			if got := outcome(t, session, err); got != "hello" {
				t.Errorf("after %s: %s", stray, got)
			}
		})
	}
}

func TestAReplyThatIsPrintedTwiceCountsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		greeted := strings.Replace(answers(`{"protocolVersion":"2024-11-05"}`), "$ID", "1", 1)
		session, err := start(t, func(m asked) string {
			if m.Method == callTool {
				time.Sleep(time.Minute)
			} else if m.ID == nil {
				time.Sleep(time.Second)
				return greeted
			}
			return on(initialize, greeted)(m)
		})
		if got := outcome(t, session, err); got != "hello" {
			t.Error(got)
		}
	})
}

func TestAServersQuestionIsAnswered(t *testing.T) {
	for _, method := range []string{"ping", "roots/list", "sampling/createMessage", "elicitation/create",
		"unheard/of"} {
		soon(t, method, func(m asked) string {
			if string(m.ID) == `"q"` {
				return strings.Replace(says("hello"), "$ID", "2", 1)
			}
			return on(callTool, `{"jsonrpc":"2.0","id":"q","method":"`+method+`","params":{}}`+"\n")(m)
		}, "hello")
	}
}

func TestListsOfTools(t *testing.T) {
	pages := 0
	for want, page := range map[string]func(cursor string) string{
		"a b": func(cursor string) string {
			return map[string]string{"": `{"tools":[{"name":"a"}],"nextCursor":"2"}`,
				"2": `{"tools":[{"name":"b"}],"nextCursor":"2"}`}[cursor]
		},
		"same": func(string) string {
			pages++
			return fmt.Sprintf(`{"tools":[{"name":"same"}],"nextCursor":"%d"}`, pages)
		},
		"pages of them": func(string) string { pages++; return fmt.Sprintf(`{"tools":[],"nextCursor":"%d"}`, pages) },
		"odd fine": func(string) string {
			return `{"tools":[null,{"name":"odd","description":[],"annotations":{"readOnlyHint":"yes"}},` +
				`{"name":"fine"}],"nextCursor":0}`
		},
		`big{"const":9007199254740993}`: func(string) string {
			return `{"tools":[{"name":"big","inputSchema":{"const":9007199254740993}}]}`
		},
		`no list of tools: "none"`: func(string) string { return `"none"` },
	} {
		session, _ := start(t, func(m asked) string { return on(listTools, answers(page(m.Params.Cursor)))(m) })
		tools, err := session.Tools(t.Context())
		var got []string
		for _, tool := range tools {
			got = append(got, tool.Name+string(tool.Schema))
		}
		if strings.Join(got, " ") != want && !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("got %q and %v, want %s", got, err, want)
		}
	}
}

func TestAListThatMayBeKeptIsThereTheSecondTime(t *testing.T) {
	session, err := start(t, func(m asked) string {
		return map[string]string{
			initialize: refuses(`{"code":-32022,"message":"Unsupported","data":{"supported":["2026-07-28"]}}`),
			discover:   answers(`{"supportedVersions":["2026-07-28"],"capabilities":{}}`),
			listTools:  answers(`{"tools":[{"name":"look","inputSchema":{}}],"ttlMs":600000}`),
		}[m.Method]
	})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if tools, err := session.Tools(t.Context()); err != nil || len(tools) != 1 {
			t.Errorf("got %v and %v", tools, err)
		}
	}
}
