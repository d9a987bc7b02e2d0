package match_test

import (
	"testing"

	"github.com/ncruces/go-sqlite3/driver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/verb/match"
)

func TestSelectReadsNumericIDsAndRecordsOfNobody(t *testing.T) {
	db, err := driver.Open(":memory:")
	require.NoError(t, err)
	defer db.Close()

	found, err := match.Select(t.Context(), db, `VALUES (7, 'Acme', 'c_1'), (8, 'Noor', NULL)`)
	require.NoError(t, err)
	assert.Equal(t, []match.Record{{ID: "7", Name: "Acme", Subject: "c_1"}, {ID: "8", Name: "Noor"}}, found)

	_, err = match.Select(t.Context(), db, `VALUES (7, 'Acme')`)
	require.Error(t, err, "a forgotten subject would open the record to every customer")
	_, err = match.Select(t.Context(), db, `SELECT * FROM absent`)
	assert.ErrorContains(t, err, "absent")
}
