package runner_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
)

// stored returns all that the runner keeps, once it has done what is due.
func (r *rig) stored() (text string) {
	r.Advance(0)
	require.NoError(r.t, r.runner.RunDue(r.t.Context()))
	for _, kind := range []string{"run", "runplan", "runstep", "runforget"} {
		records, err := r.store.Read(workspace).List(r.t.Context(), store.Range{Kind: kind, Limit: 1000})
		require.NoError(r.t, err)
		for _, record := range records {
			text += string(record.Value)
		}
	}
	return text
}

func TestAnErasureRemovesTheRunsThatNameThePersonOrTheirProposals(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		for i := range 260 { // more than one page, before the runs in question
			_, err := r.runner.Run(t.Context(), runtest.Request(fmt.Sprint("a", i), runtest.Plan("halt", "1 say kept")))
			require.NoError(t, err)
		}
		_, err := r.runner.Run(t.Context(), runtest.Request("byname", runtest.Plan("halt", "1 create c_77 >2\n2 say Zebulon")))
		require.NoError(t, err)
		waiting := r.start("halt", "1 refund Quillon >2\n2 create after")
		require.Contains(t, r.stored(), "Zebulon")
		require.Contains(t, r.stored(), "Quillon")

		_, err = r.Owner.Erase(t.Context(), "c_77", waiting.Waiting[0].Proposal)
		require.NoError(t, err)
		assert.NotRegexp(t, "Zebulon|Quillon|c_77", r.stored())
		assert.NotContains(t, r.Writes(), "create after")
		left, err := r.runner.List(t.Context(), workspace, "", 300)
		require.NoError(t, err)
		assert.Len(t, left, 260)

		require.NoError(t, r.Owner.Offboard(t.Context(), 0))
		assert.Empty(t, r.stored())
	})
}
