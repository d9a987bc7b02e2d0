package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/store"
)

func keygenCommand() *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use:     "keygen NAME --key FILE",
		Short:   "Make a key for signing checkpoints, and print its public half",
		Example: "  nilscript audit keygen ledger.example --key audit.key > audit.pub",
		Args:    takes(1, 1, "one name for the key, such as ledger.example"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if keyFile == "" {
				return errors.New("give --key FILE, a new file for the private key")
			}
			private, public, err := audit.NewKeys(args[0])
			if err := cmp.Or(err, notStandard("--key", keyFile)); err != nil {
				return err
			}
			file, err := os.OpenFile(keyFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return fmt.Errorf("--key must name a new file: %w", plainly(err))
			}
			_, err = fmt.Fprintln(file, private)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), public)
			return err
		},
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "the `FILE` to make, for the private key")
	return cmd
}

func checkpointCommand() *cobra.Command {
	return signingCommand(&cobra.Command{
		Use:     "checkpoint --db FILE|URL --workspace ID --key FILE",
		Short:   "Verify a trail, and print its signed checkpoint",
		Example: "  nilscript audit checkpoint --db shop.db --workspace acme --key audit.key > monday.txt",
		Args:    onlyFlags,
	}, func(cmd *cobra.Command, _ []string, r store.Reader, signer *audit.Signer) (string, error) {
		c, err := audit.Verify(cmd.Context(), r)
		if err != nil {
			return "", err
		}
		return signer.Sign(c)
	})
}

func receiptCommand() *cobra.Command {
	return signingCommand(&cobra.Command{
		Use:     "receipt --db FILE|URL --workspace ID --key FILE PROPOSAL",
		Short:   "Print a proof of one outcome, which explain checks offline",
		Example: "  nilscript audit receipt --db shop.db --workspace acme --key audit.key p_… > receipt.json",
		Args:    takes(1, 1, "the id of one proposal"),
	}, func(cmd *cobra.Command, args []string, r store.Reader, signer *audit.Signer) (string, error) {
		receipt, err := audit.Receipt(cmd.Context(), r, args[0], signer)
		return string(receipt) + "\n", err
	})
}

// signingCommand completes a command that prints something signed from a database.
func signingCommand(cmd *cobra.Command, sign func(*cobra.Command, []string, store.Reader, *audit.Signer) (string, error)) *cobra.Command {
	var (
		db      database
		keyFile string
	)
	db.addFlags(cmd)
	cmd.Flags().StringVar(&keyFile, "key", "", "the `FILE` with the private key, from keygen")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		key, err := readKey(cmd, "--key", keyFile)
		if err != nil {
			return err
		}
		signer, err := audit.NewSigner(key)
		if err != nil {
			return fmt.Errorf("%s: %w", fileName(keyFile), err)
		}
		return reportTampering(cmd, db.read(cmd, func(r store.Reader) error {
			signed, err := sign(cmd, args, r, signer)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), signed)
			}
			return err
		}))
	}
	return cmd
}

func readKey(cmd *cobra.Command, flag, name string) (string, error) {
	if name == "" {
		return "", fmt.Errorf("give %s FILE", flag)
	}
	key, err := parseFile(cmd, name, jsonx.FileText)
	return string(key), err
}
