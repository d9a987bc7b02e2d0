package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

func auditCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "audit",
		Short: "Export, verify and explain an audit trail",
		Long: `Export, verify and explain an audit trail.

The operator signs checkpoints, and exports the trail from its database. An
auditor needs only those files and the public key. The exit status is 1 if a
trail, a checkpoint or a receipt is not as it was written.`,
	}, keygenCommand(), checkpointCommand(), exportCommand(), receiptCommand(), verifyCommand(), explainCommand())
}

// A database is where a workspace's trail is kept, as the flags name it.
type database struct {
	name, prefix, workspace string
}

func (d *database) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&d.name, "db", "", "the store: a SQLite `FILE` or a postgres:// URL")
	cmd.Flags().StringVar(&d.prefix, "prefix", "", "the `PREFIX` of the store's tables (default nil_)")
	cmd.Flags().StringVar(&d.workspace, "workspace", "", "the `ID` of the workspace")
}

// read passes the workspace to use. A trail with no records is an error: it is
// far more often a mistyped name than anything worth vouching for.
func (d *database) read(cmd *cobra.Command, use func(store.Reader) error) error {
	ctx := cmd.Context()
	if d.name == "" || d.workspace == "" {
		return errors.New("give both --db and --workspace")
	}
	s, err := d.open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	r := s.Read(d.workspace)
	switch first, err := r.Log(ctx, 0, 1); {
	case err != nil:
		return err
	case len(first) == 0:
		return fmt.Errorf("the database has no audit trail for the workspace %s", jsonx.Quote(d.workspace))
	}
	progress := &meter{things: "records"}
	if latest, err := audit.Latest(ctx, r); err == nil { // use finds a fault for itself
		progress.total = latest.Size
	}
	defer progress.show(cmd)()
	return use(meteredLog{r, progress})
}

// A meteredLog tells how far into the trail its reading is.
type meteredLog struct {
	store.Reader
	progress *meter
}

func (m meteredLog) Log(ctx context.Context, from int64, limit int) ([]store.Entry, error) {
	m.progress.done.Store(from)
	return m.Reader.Log(ctx, from, limit)
}

type closingStore interface {
	store.Store
	Close() error
}

func (d *database) open(ctx context.Context) (closingStore, error) {
	if strings.HasPrefix(d.name, "postgres://") || strings.HasPrefix(d.name, "postgresql://") {
		return postgres.Open(ctx, d.name, postgres.Config{Prefix: d.prefix})
	}
	if _, err := os.Stat(d.name); err != nil { // or it would be created
		return nil, cmp.Or(notStandard("--db", d.name), plainly(err))
	}
	return sqlite.Open(ctx, d.name, sqlite.Config{Prefix: d.prefix})
}

func exportCommand() *cobra.Command {
	var db database
	cmd := &cobra.Command{
		Use:     "export --db FILE|URL --workspace ID",
		Short:   "Write a workspace's trail as JSON Lines",
		Example: "  nilscript audit export --db shop.db --workspace acme > trail.jsonl",
		Args:    onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return reportTampering(cmd, db.read(cmd, func(r store.Reader) error {
				_, err := audit.Export(cmd.Context(), r, cmd.OutOrStdout())
				return err
			}))
		},
	}
	db.addFlags(cmd)
	return cmd
}

// reportTampering makes a bad trail an answer of no, rather than a wrong call.
func reportTampering(cmd *cobra.Command, err error) error {
	if err != nil && cmd.Context().Err() != nil {
		return err // a line that Ctrl-C cut short was not tampered with
	}
	if _, tampered := errors.AsType[*audit.TamperError](err); tampered || errors.Is(err, audit.ErrSignature) {
		cmd.PrintErrln(visible(err.Error()))
		return errNo
	}
	return err
}
