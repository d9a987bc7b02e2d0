package main

import (
	"context"
	"errors"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/bind/nilmcp"
)

func mcpCommand() *cobra.Command {
	var s server
	cmd := &cobra.Command{
		Use:     "mcp --url URL --grant ID",
		Short:   "Serve a system's verbs as MCP tools, on standard input and output",
		Long:    "Serve a system's verbs as MCP tools, for a client that starts its servers as commands.",
		Example: "  nilscript mcp --url https://shop.example --grant g_ops",
		Args:    onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			speaker, err := s.speaker(cmd, "")
			if err != nil {
				return err
			}
			err = nilmcp.NewServer(speaker, logger(cmd)).Run(cmd.Context(), &mcp.StdioTransport{})
			if errors.Is(context.Cause(cmd.Context()), stop{syscall.SIGTERM}) {
				return nil // that is how a client stops its server
			}
			return err
		},
	}
	s.addFlags(cmd)
	return cmd
}
