package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// addNetworkDelay routes db.address, a PostgreSQL URL, through a proxy that adds
// delay to each round trip until db is closed.
func (db *database) addNetworkDelay(ctx context.Context, delay time.Duration) error {
	config, err := pgconn.ParseConfig(db.address)
	if err != nil {
		return err
	}
	address, err := url.Parse(db.address)
	if err != nil {
		return err
	}
	network, serverAddress := pgconn.NetworkAddress(config.Host, config.Port)
	proxy, err := startDelayProxy(ctx, network, serverAddress, delay)
	if err != nil {
		return err
	}
	db.onClose(proxy.close)
	query := address.Query()
	query.Del("host")
	query.Del("port")
	address.Host, address.RawQuery = proxy.listener.Addr().String(), query.Encode()
	db.address = address.String()
	return nil
}

// maxQueuedChunks bounds the proxy's memory. A full queue blocks the readers.
const maxQueuedChunks = 1024

// A delayProxy forwards loopback connections to a server. It writes each chunk from
// a client a fixed delay after its arrival, so the delays of pipelined chunks overlap.
// Responses are not delayed.
//
// All connections share one queue and one timer, which saves system calls. So a
// request that fills the server's socket buffer delays the other connections too.
type delayProxy struct {
	listener net.Listener
	delay    time.Duration
	queue    chan delayedChunk

	cancel      context.CancelFunc
	connections sync.WaitGroup // the accept loop and every connection
	writeResult chan error     // receives the result of writeChunks
}

type delayedChunk struct {
	server  net.Conn
	data    []byte // nil closes server
	dueTime time.Time
}

func startDelayProxy(ctx context.Context, network, serverAddress string, delay time.Duration) (*delayProxy, error) {
	timer, err := newPreciseTimer()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, timer.close())
	}
	// The sides shut down through the proxy, so it outlives the caller's context.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p := &delayProxy{
		listener: listener, delay: delay, queue: make(chan delayedChunk, maxQueuedChunks),
		cancel: cancel, writeResult: make(chan error),
	}
	go func() { p.writeResult <- errors.Join(p.writeChunks(timer), timer.close()) }()
	p.connections.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.connections.Go(func() { p.serveConnection(ctx, client, network, serverAddress) })
		}
	})
	return p, nil
}

// close closes the listener and every connection, and waits for their goroutines.
func (p *delayProxy) close() error {
	err := p.listener.Close()
	p.cancel()
	p.connections.Wait()
	close(p.queue)
	return errors.Join(err, <-p.writeResult)
}

// serveConnection forwards both directions until either end closes or ctx is canceled.
func (p *delayProxy) serveConnection(ctx context.Context, client net.Conn, network, serverAddress string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, network, serverAddress)
	if err != nil {
		return
	}
	stop := context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })
	defer stop()
	p.connections.Go(func() { p.enqueueChunks(client, server) })

	// The wrappers disable splice(2), which takes more system calls for small messages.
	_, _ = io.Copy(struct{ io.Writer }{client}, struct{ io.Reader }{server})
}

// enqueueChunks queues everything that client sends, and then the closing of server.
func (p *delayProxy) enqueueChunks(client, server net.Conn) {
	buffer := make([]byte, 64<<10)
	for {
		byteCount, err := client.Read(buffer)
		dueTime := time.Now().Add(p.delay)
		if byteCount > 0 {
			p.queue <- delayedChunk{server, bytes.Clone(buffer[:byteCount]), dueTime}
		}
		if err != nil {
			p.queue <- delayedChunk{server, nil, dueTime}
			return
		}
	}
}

// writeChunks writes each queued chunk at its due time, until the queue is closed.
// It returns the first error of timer, after which the delays are unreliable.
func (p *delayProxy) writeChunks(timer *preciseTimer) (timerErr error) {
	for chunk := range p.queue {
		timerErr = cmp.Or(timerErr, timer.sleepUntil(chunk.dueTime))
		if chunk.data == nil {
			_ = chunk.server.Close()
		} else if _, err := chunk.server.Write(chunk.data); err != nil {
			_ = chunk.server.Close()
		}
	}
	return timerErr
}
