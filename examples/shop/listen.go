package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"
)

// A site is a port, and what is served on it.
type site struct {
	net.Listener
	*http.ServeMux
}

// listen opens the address that a flag gave. Only one that names another host
// goes beyond loopback.
func listen(ctx context.Context, flag, address string) (site, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return site{}, fmt.Errorf("%s: %w; write it as in 127.0.0.1:8470", flag, err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return site{}, fmt.Errorf("%s: %w; choose another address, or port 0 for a free one", flag, err)
	}
	return site{listener, http.NewServeMux()}, nil
}

func (s site) ip() net.IP   { return s.Addr().(*net.TCPAddr).IP }
func (s site) port() string { return strconv.Itoa(s.Addr().(*net.TCPAddr).Port) }

func (s site) url() string {
	ip := s.ip()
	if ip.IsUnspecified() {
		ip = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + net.JoinHostPort(ip.String(), s.port())
}

// serveUntilDone serves until ctx ends or a site fails, and then lets the
// requests under way finish.
func serveUntilDone(ctx context.Context, log *slog.Logger, sites ...site) (err error) {
	failed := make(chan error, len(sites))
	var servers []*http.Server
	for _, s := range sites {
		if !s.ip().IsLoopback() {
			log.WarnContext(ctx, "other machines can connect, and tokens travel unencrypted; put TLS in front", "address", s.Addr())
		}
		server := &http.Server{
			Handler:           s,
			ReadHeaderTimeout: 5 * time.Second,
			ReadTimeout:       30 * time.Second,
			WriteTimeout:      2 * time.Minute, // an external effect and its read-back fit in it
			IdleTimeout:       2 * time.Minute,
			MaxHeaderBytes:    32 << 10,
			ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		}
		servers = append(servers, server)
		go func() { failed <- server.Serve(s) }()
	}
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	for _, server := range servers {
		err = errors.Join(err, server.Shutdown(ctx))
	}
	return err
}
