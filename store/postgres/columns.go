package postgres

import (
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/nilscript-go/nilscript/store"
)

// columns holds rows in column order, to be sent as a few parameters. All values
// are concatenated in one, which pgx copies far less often than an array.
type columns struct {
	kinds, ids    pgtype.FlatArray[[]byte]
	numbers       []int64
	starts, sizes []int32 // of each value in values; the first starts at 1
	values        []byte

	keyBytes []byte // backs kinds and ids
}

var columnsPool = sync.Pool{New: func() any { return &columns{values: []byte{}, keyBytes: []byte{}} }} // nil would be NULL

// newColumns returns empty columns. Call release once their batch has been sent.
func newColumns() *columns { return columnsPool.Get().(*columns) }

func (c *columns) release() {
	*c = columns{c.kinds[:0], c.ids[:0], c.numbers[:0], c.starts[:0], c.sizes[:0], c.values[:0], c.keyBytes[:0]}
	columnsPool.Put(c)
}

// newKeyColumns returns the columns of keys, which need no release.
func newKeyColumns(keys []store.Key) *columns {
	const typicalKeyBytes = 48
	c := &columns{keyBytes: make([]byte, 0, typicalKeyBytes*len(keys))}
	c.kinds, c.ids = slices.Grow(c.kinds, len(keys)), slices.Grow(c.ids, len(keys))
	for _, k := range keys {
		c.addKey(k)
	}
	return c
}

func (c *columns) addKey(k store.Key) {
	c.kinds, c.ids = append(c.kinds, c.copyText(k.Kind)), append(c.ids, c.copyText(k.ID))
}

func (c *columns) copyText(text string) []byte {
	c.keyBytes = append(c.keyBytes, text...)
	return c.keyBytes[len(c.keyBytes)-len(text):]
}

func (c *columns) addValue(number int64, value []byte) {
	c.starts, c.sizes = append(c.starts, int32(len(c.values)+1)), append(c.sizes, int32(len(value)))
	c.numbers, c.values = append(c.numbers, number), append(c.values, value...)
}
