package system_test

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

var writeSample = flag.Bool("write-sample", false, "write the stored sample of the current format version, which must be unreleased")

// A sample is a dump of a database with proposals in progress. testdata/format
// holds it with each database's schema for that format version.
type sample struct {
	Executed, Parked, Cooling, Unknown string
	Checkpoint                         audit.Checkpoint
	Records, Log                       []sampleRow
	BackendRows                        map[string]string `json:"Books"` // the key in released samples
}

type sampleRow struct {
	Kind   string `json:",omitempty"`
	ID     string `json:",omitempty"`
	Number *int64 `json:",omitempty"` // the due time, or the position in the log
	Text   string `json:",omitempty"`
	Bytes  []byte `json:",omitempty"`
}

func buildSamplePath(version int, name string) string {
	return fmt.Sprintf("testdata/format/%d/%s", version, name)
}

func readFormatVersion(t *testing.T) (version int) {
	db := testdb.SQLite(t).Open(t).(*sqlite.Store).DB()
	require.NoError(t, db.QueryRowContext(t.Context(), `SELECT version FROM nil_format`).Scan(&version))
	return version
}

func TestStoredSample_OpensAtEveryVersion(t *testing.T) {
	if *writeSample {
		text, err := json.MarshalIndent(makeSample(t), "", "\t")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(buildSamplePath(readFormatVersion(t), "rows.json"), append(text, '\n'), 0o644))
	}
	for version := 1; version <= readFormatVersion(t); version++ {
		for driver, newDB := range map[string]func(testing.TB) testdb.DB{"sqlite3": testdb.SQLite, "pgx": testdb.Postgres} {
			t.Run(fmt.Sprint(driver, " version ", version), func(t *testing.T) {
				db := newDB(t)
				s := restoreSample(t, driver, db, version)
				f := openFixture(t, db, connectInProcess)
				for id, value := range s.BackendRows {
					require.NoError(t, f.setRow(t.Context(), f.newHostCall(), id, value))
				}
				f.checkSample(s)
			})
		}
	}
}

func (f *fixture) checkSample(s sample) {
	t := f.t
	_, err := f.Owner.Verify(t.Context(), s.Checkpoint)
	require.NoError(t, err)
	assert.Equal(t, "7500.00", f.getBudgetUsed("SAR"))
	assert.True(t, f.sendCommit(s.Executed).Replayed)
	explanation, err := f.Owner.Explain(t.Context(), s.Parked)
	require.NoError(t, err)
	assert.Equal(t, []any{f.getProposal(s.Parked).Preview, "big"}, []any{explanation.Preview, explanation.Policy.Rules[0].Name})
	g, err := f.Owner.Grant(t.Context(), agentID)
	require.NoError(t, err)
	assert.Len(t, g.Credentials, 1)
	assert.Len(t, f.listNoticeKinds(), 2)

	assert.Equal(t, executed, f.Approve(s.Parked).State)
	assert.Equal(t, executed, f.sendCommit(f.sendRollback(s.Executed, nilwire.ReasonAgentRepair).ID).State)
	assert.Equal(t, retryable, f.sendSettlement(s.Unknown, false).State)
	f.Advance(tier.MinCooling)
	assert.Equal(t, []string{"refund SO-1 200.00 SAR", "shop.invoice 7000.00 SAR"}, f.listWrites())
	assert.Equal(t, []string{"proposed", "approval_requested", "approved", "executing", "executed"}, f.listProposalEvents(s.Cooling))
	f.checkInvariants()
}

func restoreSample(t *testing.T, driver string, db testdb.DB, version int) (s sample) {
	rows, err := os.ReadFile(buildSamplePath(version, "rows.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(rows, &s))
	tables, err := os.ReadFile(buildSamplePath(version, db.Name+".sql"))
	require.NoError(t, err)

	raw, err := sql.Open(driver, db.DSN)
	require.NoError(t, err)
	defer raw.Close()
	execSQL := func(query string, args ...any) {
		_, err := raw.ExecContext(t.Context(), query, args...)
		require.NoError(t, err)
	}
	execSQL(string(tables))
	for _, r := range s.Records {
		execSQL(`INSERT INTO nil_records VALUES ($1, $2, $3, $4, $5)`, []byte(workspaceID), []byte(r.Kind), []byte(r.ID), r.Number, append(r.Bytes, r.Text...))
	}
	for _, r := range s.Log {
		execSQL(`INSERT INTO nil_log VALUES ($1, $2, $3)`, []byte(workspaceID), r.Number, []byte(r.Text))
	}
	return s
}

func makeSample(t *testing.T) (s sample) {
	var listener receiver[system.Event]
	listener.unavailable.Store(true)
	f := newFixture(t, testdb.SQLite(t), connectInProcess, func(c *system.Config) { c.OnEvent = listener.receiveMessage })
	f.setBudgets(newLifetimeBudgets("10000")...)
	require.NoError(t, f.Owner.SetPolicy(t.Context(), tier.Policy{Rules: []tier.Rule{{Name: "big", Above: []nilwire.Money{sar("6000")}, Tier: tier.High}}}))
	_, _, err := f.Owner.RotateCredentials(t.Context(), agentID, time.Hour)
	require.NoError(t, err)

	s.Executed, s.Parked = f.mustReachState("shop.note", `{"text": "مرحبا"}`, executed), f.mustReachState("shop.refund", firstOrderArgs, parked)
	s.Cooling = f.Approve(f.mustReachState("shop.invoice", `{"amount": 7000}`, parked)).Proposal
	f.failAtStage(atWrite, errTimeout)
	s.Unknown = f.mustReachState("shop.wire", `{"order": "SO-2"}`, executing)
	f.Advance(0)

	s.Checkpoint, err = f.Owner.Checkpoint(t.Context())
	require.NoError(t, err)
	s.BackendRows, err = f.listRows(t.Context(), f.newHostCall(), "")
	require.NoError(t, err)
	s.Records = f.dumpRows(`SELECT kind, id, due, value FROM nil_records ORDER BY kind, id`)
	s.Log = f.dumpRows(`SELECT '', '', position, data FROM nil_log ORDER BY position`)
	return s
}

func (f *fixture) dumpRows(query string) (sampleRows []sampleRow) {
	rows, err := f.storeReader().Conn().QueryContext(f.t.Context(), query)
	require.NoError(f.t, err)
	defer rows.Close()
	for rows.Next() {
		var r sampleRow
		require.NoError(f.t, rows.Scan(&r.Kind, &r.ID, &r.Number, &r.Bytes))
		if utf8.Valid(r.Bytes) {
			r.Text, r.Bytes = string(r.Bytes), nil
		}
		sampleRows = append(sampleRows, r)
	}
	require.NoError(f.t, rows.Err())
	return sampleRows
}
