package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const usage = `Usage:
  shop          play a short story
  shop serve [--db FILE|POSTGRES_URL] [--addr A] [--owner-addr A] [--grant FILE]...

`

// options are the flags of serve.
type options struct {
	db, addr, ownerAddr string
	grantFiles          []string
	rate                uint
	privateWebhooks     bool
}

// parseOptions reads the command line, and explains a mistake on stderr.
func parseOptions(args []string, stderr io.Writer) (o options, _ error) {
	flags := flag.NewFlagSet("shop", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	flags.StringVar(&o.db, "db", "", "a SQLite `file` or a PostgreSQL URL (default nilscript/shop.db in your configuration directory)")
	flags.StringVar(&o.addr, "addr", "127.0.0.1:8470", "the `address` for agents; port 0 picks a free one, and no host means loopback")
	flags.StringVar(&o.ownerAddr, "owner-addr", "127.0.0.1:8471", "the `address` for the owner's page and API")
	flags.Func("grant", "a grant `file` to load; may be repeated (default a demonstration grant)", func(file string) error {
		o.grantFiles = append(o.grantFiles, file)
		return nil
	})
	flags.UintVar(&o.rate, "rate", 0, "the most `sentences` a second from each grant (default no limit)")
	flags.BoolVar(&o.privateWebhooks, "private-webhooks", false, "let the owner send events to loopback and private addresses")

	serving := args[0] == "serve"
	if serving {
		args = args[1:]
	}
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	mistake := errors.New("the flags belong after the word serve")
	switch {
	case flags.NArg() > 0:
		mistake = fmt.Errorf("%q is not a command or a flag", flags.Arg(0))
	case serving:
		return o, nil
	}
	fmt.Fprintln(stderr, mistake)
	flags.Usage()
	return o, mistake
}

// database returns the one that was named, or a file that only this user can reach.
func (o options) database() (string, error) {
	if o.db != "" {
		return o.db, nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a database with --db", err)
	}
	dir = filepath.Join(dir, "nilscript")
	return filepath.Join(dir, "shop.db"), os.MkdirAll(dir, 0o700)
}
