package testdb

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// A Proxy passes connections from loopback to the tests' PostgreSQL server,
// and breaks them on demand.
type Proxy struct {
	// DB is the same data, reached through the proxy.
	DB DB

	network, address string // of the server
	swallow          atomic.Bool
	running          sync.WaitGroup

	mu    sync.Mutex
	down  bool
	conns map[net.Conn]struct{}
}

// NewProxy starts a proxy to db, which came from [Postgres], until the test ends.
func NewProxy(t testing.TB, db DB) *Proxy {
	t.Helper()
	config, err := pgconn.ParseConfig(db.DSN)
	require.NoError(t, err)
	dsn, err := url.Parse(db.DSN)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)

	query := dsn.Query()
	query.Del("host")
	query.Del("port")
	query.Set("sslmode", "disable") // the proxy reads what the server says
	dsn.Host, dsn.RawQuery = listener.Addr().String(), query.Encode()

	p := &Proxy{DB: DB{Name: db.Name, DSN: dsn.String()}, conns: map[net.Conn]struct{}{}}
	p.network, p.address = pgconn.NetworkAddress(config.Host, config.Port)
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.serve(client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Down()
		p.running.Wait()
	})
	return p
}

// SwallowNextCommit lets the next COMMIT succeed on the server, and then cuts
// its connection in place of the answer.
func (p *Proxy) SwallowNextCommit() { p.swallow.Store(true) }

// Cut closes every open connection, as a restart of the server would.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		_ = conn.Close()
	}
}

// Down cuts every connection, and new ones too, until Up.
func (p *Proxy) Down() {
	p.setDown(true)
	p.Cut()
}

// Up lets connections through again.
func (p *Proxy) Up() { p.setDown(false) }

func (p *Proxy) setDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = down
}

func (p *Proxy) serve(client net.Conn) {
	defer p.forget(client)
	if !p.admit(client) {
		return
	}
	server, err := net.Dial(p.network, p.address)
	if err != nil {
		return
	}
	defer server.Close()
	p.running.Go(func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	})
	p.answer(client, server)
}

func (p *Proxy) admit(client net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[client] = struct{}{}
	return !p.down
}

func (p *Proxy) forget(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, client)
	_ = client.Close()
}

// committed is the server's CommandComplete message for a COMMIT.
var committed = []byte("C\x00\x00\x00\x0bCOMMIT\x00")

// answer relays the server's messages: each is a type, a length and a body.
func (p *Proxy) answer(client, server net.Conn) {
	var message bytes.Buffer
	for {
		message.Reset()
		if _, err := io.CopyN(&message, server, 5); err != nil {
			return
		}
		if _, err := io.CopyN(&message, server, int64(binary.BigEndian.Uint32(message.Bytes()[1:]))-4); err != nil {
			return
		}
		if bytes.Equal(message.Bytes(), committed) && p.swallow.CompareAndSwap(true, false) {
			return
		}
		if _, err := client.Write(message.Bytes()); err != nil {
			return
		}
	}
}
