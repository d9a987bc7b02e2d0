package group

import (
	"context"
	"slices"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// A readCache reads one workspace through a group's transaction, and fetches each
// record once.
type readCache struct {
	group   *group
	source  overlay.Source
	records map[store.Key]*store.Record

	prefetchKeys []store.Key // to be included in the next fetch
}

func (c *readCache) addRecords(records []store.Record) {
	for _, r := range records {
		c.records[r.Key] = &r
	}
}

// runQuery runs query under the group's deadline and not under ctx, because
// cancelling a query aborts the whole transaction.
func runQuery[T any](ctx context.Context, g *group, query func(context.Context) (T, error)) (result T, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	err = g.conn.RunLocked(func() (err error) {
		result, err = query(g.ctx)
		return err
	})
	return result, err
}

func (c *readCache) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	return overlay.GetThrough(ctx, keys, func(k store.Key) *store.Record { return c.records[k] }, c.fetchRecords)
}

func (c *readCache) fetchRecords(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	allKeys := slices.Clip(keys)
	for _, k := range c.prefetchKeys {
		if c.records[k] == nil && !slices.Contains(keys, k) {
			allKeys = append(allKeys, k)
		}
	}
	c.prefetchKeys = nil
	records, err := runQuery(ctx, c.group, func(ctx context.Context) ([]store.Record, error) { return c.source.Get(ctx, allKeys...) })
	if err != nil {
		return nil, err
	}
	c.addRecords(records)
	return records[:len(keys)], nil
}

func (c *readCache) List(ctx context.Context, r store.Range) ([]store.Record, error) {
	return runQuery(ctx, c.group, func(ctx context.Context) ([]store.Record, error) { return c.source.List(ctx, r) })
}

func (c *readCache) Log(ctx context.Context, from int64, limit int) ([]store.Entry, error) {
	return runQuery(ctx, c.group, func(ctx context.Context) ([]store.Entry, error) { return c.source.Log(ctx, from, limit) })
}

// getBuffer returns the group's write buffer for a workspace, and the cache under it.
// The first call for a workspace may pass prefetched records.
func (g *group) getBuffer(workspace string, prefetched ...store.Record) (*overlay.Buffer, *readCache) {
	if buffer := g.writes[workspace]; buffer != nil {
		return buffer, buffer.Base.(*readCache)
	}
	cache := &readCache{group: g, source: g.txn.Source(workspace), records: make(map[store.Key]*store.Record, len(prefetched))}
	cache.addRecords(prefetched)
	g.writes[workspace] = &overlay.Buffer{Base: cache}
	return g.writes[workspace], cache
}

// collectReads returns the distinct keys of a workspace in the members' Reads.
func collectReads(members []*member, workspace string) []store.Key {
	if len(members) == 1 {
		return members[0].Reads
	}
	var keys []store.Key
	seen := make(map[store.Key]bool, 2*len(members))
	for _, m := range members {
		for _, k := range m.Reads {
			if m.Workspace == workspace && !seen[k] {
				seen[k] = true
				keys = append(keys, k)
			}
		}
	}
	return keys
}
