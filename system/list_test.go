package system_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
)

// A countingStore counts the Get calls made outside updates.
type countingStore struct {
	store.Store
	getCount atomic.Int64
}

type countingReader struct {
	store.Reader
	counter *countingStore
}

func (counter *countingStore) Read(workspace string) store.Reader {
	return countingReader{counter.Store.Read(workspace), counter}
}

func (r countingReader) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	r.counter.getCount.Add(1)
	return r.Reader.Get(ctx, keys...)
}

func TestList_UsesOneGetPerPage(t *testing.T) {
	f := newFixture(t, testdb.Memory(t), connectInProcess)
	counter := &countingStore{Store: f.config.Store}
	f.restartWithStore(counter)
	for i := range 5 {
		f.Grant(grant.Grant{ID: fmt.Sprint("g_more", i), Scopes: []string{"shop.*"}})
		f.mustReachState("shop.refund", firstOrderArgs, parked)
	}
	f.Advance(0)

	counter.getCount.Store(0)
	parkedPage, err := f.Owner.Waiting(t.Context(), system.Parked, system.Page{})
	require.NoError(t, err)
	grants, err := f.Owner.Grants(t.Context(), system.Page{})
	require.NoError(t, err)
	assert.Equal(t, []int{5, 6, 2}, []int{len(parkedPage.Items), len(grants.Items), int(counter.getCount.Load())})
}
