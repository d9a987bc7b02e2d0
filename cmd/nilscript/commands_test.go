package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// capture sets a variable from the last output: capture NAME 'REGEXP (GROUP)'
func capture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("the output has no %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

// replace edits a file: replace FILE OLD NEW
func replace(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), args[1], args[2])), 0o644))
}

// resave copies files into a folder as Windows may save them, with CRLF and a mark: resave utf8|utf16 FOLDER FILE...
func resave(ts *testscript.TestScript, _ bool, args []string) {
	saver := map[string]encoding.Encoding{"utf8": unicode.UTF8BOM, "utf16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}[args[0]]
	ts.Check(os.MkdirAll(ts.MkAbs(args[1]), 0o700))
	for _, name := range args[2:] {
		saved, err := saver.NewEncoder().String(strings.ReplaceAll(ts.ReadFile(name), "\n", "\r\n"))
		ts.Check(err)
		ts.Check(os.WriteFile(filepath.Join(ts.MkAbs(args[1]), filepath.Base(name)), []byte(saved), 0o600))
	}
}

// mcpAction proposes and commits as an MCP client of the command: mcpaction TOOL ARGS
func mcpAction(ts *testscript.TestScript, _ bool, args []string) {
	ctx := context.Background()
	server := exec.CommandContext(ctx, "nilscript", "mcp", "--url", ts.Getenv("URL"), "--grant", "g")
	server.Env = append(os.Environ(), "NIL_TOKEN="+ts.Getenv("NIL_TOKEN"))
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	ts.Check(err)
	call := func(tool string, arguments any) string {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		ts.Check(err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	var proposal struct{ ID string }
	ts.Check(json.Unmarshal([]byte(call(args[0], json.RawMessage(args[1]))), &proposal))
	fmt.Fprintln(ts.Stdout(), call("nil_commit", map[string]string{"proposal": proposal.ID, "idempotency_key": proposal.ID}))
	ts.Check(session.Close())
}
