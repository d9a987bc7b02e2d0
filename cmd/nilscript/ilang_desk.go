package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/dsl/ilang/local"
	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
)

const chainWorkspace = "ilang"

// A desk is an engine for one root, whose owner is the person at the terminal.
type desk struct {
	cmd    *cobra.Command
	host   *local.Host
	system *system.System
	owner  *system.Owner
	terminal
}

type deskFlags struct{ root, state string }

func (f *deskFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.root, "root", "", "the `DIR` that chains work in")
	cmd.Flags().StringVar(&f.state, "state", "", "the `DIR`, outside the root, for the audit trail and undo (default one for each root, in your configuration directory)")
}

func (f *deskFlags) stateDir() (string, error) {
	if f.root == "" {
		return "", errors.New("give --root DIR, the folder that chains work in")
	}
	root, err := filepath.Abs(f.root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if info, unknown := os.Stat(root); err != nil || unknown != nil || !info.IsDir() {
		return "", fmt.Errorf("--root %q is not a folder", f.root)
	}
	if f.state != "" {
		return f.state, nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder for the audit trail with --state", err)
	}
	return filepath.Join(dir, "nilscript", "ilang-"+digest.Of([]byte(root))[:12]), nil
}

// with opens the desk for as long as use runs.
func (f *deskFlags) with(cmd *cobra.Command, data io.Reader, use func(*desk) error) error {
	state, err := f.stateDir()
	if err != nil {
		return err
	}
	var progress meter
	d := desk{cmd: cmd}
	if d.host, err = local.Open(local.Config{Root: f.root, State: state, Input: data, Progress: progress.add}); err != nil {
		return fmt.Errorf("%w (see --root and --state)", err)
	}
	defer d.host.Close()
	verbs, err := d.host.Verbs()
	if err != nil {
		return err
	}
	db, err := sqlite.Open(cmd.Context(), filepath.Join(state, "audit.db"), sqlite.Config{})
	if err != nil {
		return fmt.Errorf("%s: %w", state, err)
	}
	defer db.Close()
	if d.system, err = system.New(system.Config{Store: db, Verbs: verbs, Name: "files", Logger: logger(cmd)}); err != nil {
		return err
	}
	d.owner = d.system.Owner(chainWorkspace, "terminal:"+userName())
	defer d.hangUp()
	defer progress.show(cmd)()
	return cmp.Or(use(&d), d.system.Close(context.WithoutCancel(cmd.Context())))
}

func userName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return strconv.Itoa(os.Getuid())
}
