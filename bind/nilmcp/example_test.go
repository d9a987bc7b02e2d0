package nilmcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilmcp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func ExampleNewHandler() {
	var sys *system.System // the host's, from system.New
	http.Handle("/mcp", nilmcp.NewHandler(sys, nilmcp.Config{}))
}

// A program that an MCP client starts, and that speaks to a remote system for it.
func ExampleNewServer() {
	speaker, err := nilhttp.NewClient(nilhttp.ClientConfig{URL: "https://shop.example", Credential: system.Secret(os.Getenv("NIL_TOKEN"))})
	if err != nil {
		log.Fatal(err)
	}
	if err := nilmcp.NewServer(speaker, nil).Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func ExampleToolName() {
	fmt.Println(nilmcp.ToolName(nilwire.VerbInfo{Name: "commerce.create_product"}))
	fmt.Println(nilmcp.ToolName(nilwire.VerbInfo{Name: "commerce.get_product", Read: true}))
	// Output:
	// propose_commerce_create_product
	// query_commerce_get_product
}
