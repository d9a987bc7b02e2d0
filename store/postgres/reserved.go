package postgres

import (
	"context"
	"sync/atomic"
)

// A reservedPool keeps one connection out of a shared pool, so that urgent updates
// and fences get one even when verbs and the host have all the others.
type reservedPool struct {
	shared sharedPool
	idle   chan *conn // unbuffered if no connection is reserved
	closed atomic.Bool
}

// newReservedPool reserves count connections, which is 0 or 1.
func newReservedPool(ctx context.Context, shared sharedPool, count int) (*reservedPool, error) {
	p := &reservedPool{shared: shared, idle: make(chan *conn, count)}
	c, err := p.acquireConn(ctx)
	if err != nil {
		return nil, err
	}
	c.release()
	return p, nil
}

// acquireConn returns the reserved connection or a shared one, whichever is free first.
func (p *reservedPool) acquireConn(ctx context.Context) (*conn, error) {
	select {
	case c := <-p.idle:
		return c, nil
	default:
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		conn *conn
		err  error
	}
	results, abandoned := make(chan result), make(chan struct{})
	go func() {
		c, err := p.acquireShared(ctx)
		select {
		case results <- result{c, err}:
		case <-abandoned:
			if err == nil {
				c.release()
			}
		}
	}()
	select {
	case c := <-p.idle:
		close(abandoned)
		return c, nil
	case r := <-results:
		return r.conn, r.err
	}
}

// acquireShared returns a connection that becomes the reserved one on release, if there is none.
func (p *reservedPool) acquireShared(ctx context.Context) (*conn, error) {
	c, err := p.shared.acquireConn(ctx)
	if err != nil {
		return nil, err
	}
	unpin := c.unpin
	c.unpin = func(reuse bool) {
		if !reuse || p.closed.Load() || !p.tryReserve(c) {
			unpin(reuse)
		}
	}
	return c, nil
}

func (p *reservedPool) tryReserve(c *conn) bool {
	select {
	case p.idle <- c:
		if p.closed.Load() { // it raced with close
			p.close()
		}
		return true
	default:
		return false
	}
}

// close returns the reserved connection to the shared pool.
func (p *reservedPool) close() {
	p.closed.Store(true)
	select {
	case c := <-p.idle:
		c.release()
	default:
	}
}
