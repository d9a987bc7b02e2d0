// Shop is a small backend that agents can act on.
//
//	go run ./examples/shop        plays a short story through the engine
//	go run ./examples/shop serve  serves agents over HTTP and MCP, and the owner's page
//
// Add -h to serve for its flags. The shop's tables and verbs are in package backend.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal does not wait for the shutdown
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status: 1 for a failure, and 2 for a wrong call.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var err error
	if len(args) == 0 {
		err = playStory(ctx, stdout)
	} else {
		var o options
		switch o, err = parseOptions(args, stderr); {
		case errors.Is(err, flag.ErrHelp):
			return 0
		case err != nil:
			return 2
		}
		err = serve(ctx, o, stdout, stderr)
	}
	if err != nil {
		fmt.Fprintln(stderr, "shop:", err)
		return 1
	}
	return 0
}
