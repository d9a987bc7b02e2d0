package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
)

// Fence implements [effectstore.Store], on the reserved connection.
func (p poolConn) Fence(ctx context.Context, workspace string, keys ...store.Key) error {
	s := p.store
	if err := s.committer.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	keys = slices.SortedFunc(slices.Values(keys), func(a, b store.Key) int { // so that two fences cannot deadlock
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID))
	})
	c, err := acquireAndSend(ctx, s.reserved, func(b *pgx.Batch) {
		b.Queue(beginReadCommitted)
		b.Queue(forceIndexes)
		for _, k := range keys {
			b.Queue(s.sql.fence, []byte(workspace), []byte(k.Kind), []byte(k.ID), []byte(effectstore.Pending))
		}
		b.Queue(requireDurability)
		b.Queue(`COMMIT`)
	})
	if err != nil {
		return fmt.Errorf("postgres: fence: %w", err)
	}
	c.release()
	return nil
}
