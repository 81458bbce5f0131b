package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestAgentsAndScripts runs the files that docs/outside.md has its reader save. They are in page/.
func TestAgentsAndScripts(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(repository, "docs", "outside.md"))
	if err != nil {
		t.Fatal(err)
	}
	withPage := func(env *testscript.Env) error {
		for _, b := range blocksOf("outside.md", page) {
			if b.file != "" {
				desk{t, env.WorkDir}.save(filepath.Join("page", b.file), b.text)
			}
		}
		return setUp(env)
	}
	commands := scriptCommands()
	commands["tool"] = callTool
	testscript.Run(t, testscript.Params{Dir: "testdata/manual", Setup: withPage, Cmds: commands, Condition: condition})
}

// callTool calls a tool of docket mcp with JSON, and prints the result. Negated, it expects an
// error. Without arguments, it prints the tools.
func callTool(ts *testscript.TestScript, negated bool, args []string) {
	ctx := context.Background()
	program, err := exec.LookPath("docket")
	ts.Check(err)
	server := exec.CommandContext(ctx, program, "mcp")
	server.Dir = ts.Getenv("WORK")
	server.Env = []string{"CLICKUP_URL=" + ts.Getenv("CLICKUP_URL"), "CLICKUP_TOKEN=" + ts.Getenv("ANA_TOKEN")}
	client := mcp.NewClient(&mcp.Implementation{Name: "scout", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	ts.Check(err)
	defer func() { ts.Check(session.Close()) }()
	if len(args) == 0 {
		for tool, err := range session.Tools(ctx, nil) {
			ts.Check(err)
			fmt.Fprintln(ts.Stdout(), tool.Name, "reads:", tool.Annotations.ReadOnlyHint, "schema:", tool.OutputSchema != nil)
		}
		return
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: args[0], Arguments: json.RawMessage(args[1])})
	ts.Check(err)
	fmt.Fprintln(ts.Stdout(), result.Content[0].(*mcp.TextContent).Text)
	if result.IsError != negated {
		ts.Fatalf("whether it is an error is %t", result.IsError)
	}
}
