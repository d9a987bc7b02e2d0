package wiretest

import (
	"context"
	"net"
	"net/http"
	"sync"
	"testing"
)

// PipeURL is the address of any [Pipe]. Nothing is dialled to reach it.
const PipeURL = "http://localhost"

// A Pipe is a real HTTP server on connections in memory, so that a test of its
// timeouts can run on the clock of package synctest.
type Pipe struct {
	// Transport reaches the server.
	Transport *http.Transport

	conns  chan net.Conn
	closed chan struct{}
	close  sync.Once
}

// NewPipe runs a server until the test ends.
func NewPipe(t testing.TB, server *http.Server) *Pipe {
	p := &Pipe{conns: make(chan net.Conn), closed: make(chan struct{})}
	p.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return p.Dial() }}
	go func() { _ = server.Serve(p) }()
	t.Cleanup(func() {
		p.Transport.CloseIdleConnections()
		_ = server.Close()
	})
	return p
}

// Dial returns a new connection to the server.
func (p *Pipe) Dial() (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case p.conns <- server:
		return client, nil
	case <-p.closed:
		return nil, &net.OpError{Op: "dial", Err: net.ErrClosed}
	}
}

// Accept is for the server, as are Close and Addr.
func (p *Pipe) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// Close stops new connections.
func (p *Pipe) Close() error {
	p.close.Do(func() { close(p.closed) })
	return nil
}

// Addr returns an address that means nothing.
func (p *Pipe) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }
