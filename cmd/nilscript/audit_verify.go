package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/store"
)

// evidence is what an auditor has: a trail, and checkpoints to hold it against.
type evidence struct {
	database
	checkpointFiles []string
	publicKeyFile   string
	asJSON          bool
}

func (e *evidence) addFlags(cmd *cobra.Command) {
	e.database.addFlags(cmd)
	cmd.Flags().StringArrayVar(&e.checkpointFiles, "checkpoint", nil, "a `FILE` with a signed checkpoint that was kept from before; repeat for more")
	cmd.Flags().StringVar(&e.publicKeyFile, "public-key", "", "the `FILE` with the key that checkpoints are signed by")
	addJSONFlag(cmd, &e.asJSON)
}

// publicKey tries the key on nothing, so that a fault in it is not put down to a checkpoint's file.
func (e *evidence) publicKey(cmd *cobra.Command) (string, error) {
	key, err := readKey(cmd, "--public-key", e.publicKeyFile)
	if err != nil {
		return "", err
	}
	if _, err := audit.OpenCheckpoint("", key); !errors.Is(err, audit.ErrSignature) {
		return "", fmt.Errorf("%s: %w", fileName(e.publicKeyFile), err)
	}
	return key, nil
}

func (e *evidence) checkpoints(cmd *cobra.Command) (kept []audit.Checkpoint, err error) {
	if len(e.checkpointFiles) == 0 {
		return nil, nil
	}
	key, err := e.publicKey(cmd)
	if err != nil {
		return nil, err
	}
	for _, name := range e.checkpointFiles {
		c, err := parseFile(cmd, name, func(signed []byte) (audit.Checkpoint, error) { return audit.OpenCheckpoint(string(signed), key) })
		if err != nil {
			return nil, err
		}
		kept = append(kept, c)
	}
	return kept, nil
}

// examine passes on the export that is named, or with none the database.
func (e *evidence) examine(cmd *cobra.Command, exports []string, exported func(io.Reader) error, stored func(store.Reader) error) error {
	switch {
	case (len(exports) == 0) == (e.name == ""):
		return errors.New("give either an export, or --db with --workspace")
	case len(exports) == 0:
		return e.read(cmd, stored)
	}
	in, err := open(cmd, exports[0])
	if err != nil {
		return err
	}
	defer in.Close()
	progress := &meter{total: in.size}
	defer progress.show(cmd)()
	if err := exported(io.TeeReader(in, progress)); err != nil {
		return fmt.Errorf("%s: %w", fileName(exports[0]), err)
	}
	return nil
}

func verifyCommand() *cobra.Command {
	var e evidence
	cmd := &cobra.Command{
		Use:               "verify [--checkpoint FILE --public-key FILE] (EXPORT | --db FILE|URL --workspace ID)",
		Short:             "Check a whole trail, and name its first bad record",
		Example:           "  nilscript audit verify --checkpoint monday.txt --public-key audit.pub trail.jsonl",
		Args:              takes(0, 1, "one export, or --db with --workspace"),
		ValidArgsFunction: inTurn(trailFiles),
		RunE:              func(cmd *cobra.Command, args []string) error { return reportTampering(cmd, e.verify(cmd, args)) },
	}
	e.addFlags(cmd)
	return cmd
}

func (e *evidence) verify(cmd *cobra.Command, exports []string) error {
	kept, err := e.checkpoints(cmd)
	if err != nil {
		return err
	}
	var c audit.Checkpoint
	err = e.examine(cmd, exports,
		func(r io.Reader) (err error) { c, err = audit.VerifyExport(r, kept...); return err },
		func(r store.Reader) (err error) { c, err = audit.Verify(cmd.Context(), r, kept...); return err })
	switch {
	case err != nil:
		return err
	case e.asJSON:
		return printJSON(cmd.OutOrStdout(), c)
	}
	var pinned int64
	for _, k := range kept {
		pinned = max(pinned, k.Size)
	}
	proof := fmt.Sprintf("A signed checkpoint pins the first %d.", pinned)
	if pinned == 0 {
		proof = "With no --checkpoint, a trail that was rebuilt or cut would pass too."
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "The %d records of %s are whole, under the root %s\n%s\n", c.Size, visible(c.Workspace), c.Root, proof)
	return err
}
