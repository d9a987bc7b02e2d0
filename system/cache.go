package system

import (
	"cmp"
	"sync"
)

const defaultCacheLimit = 1 << 14

// A cache is a map that evicts an arbitrary entry when it is full. The zero value is empty.
type cache[K comparable, V any] struct {
	limit   int // on its entries; zero means defaultCacheLimit
	mu      sync.RWMutex
	entries map[K]V
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.entries[key]
	return value, ok
}

func (c *cache[K, V]) set(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	if len(c.entries) >= cmp.Or(c.limit, defaultCacheLimit) {
		for evicted := range c.entries {
			delete(c.entries, evicted)
			break
		}
	}
	c.entries[key] = value
}

// remove deletes an entry, and returns its value or the zero value.
func (c *cache[K, V]) remove(key K) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	value := c.entries[key]
	delete(c.entries, key)
	return value
}
