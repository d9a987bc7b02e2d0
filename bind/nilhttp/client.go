package nilhttp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A Problem is a fault of the transport, as RFC 9457 writes it: the HTTP Status
// and a Detail. The errors of a [Client] wrap one whenever the server answered.
//
// Where it stands for [system.ErrUnauthenticated], [system.ErrClosed] or
// [system.ErrClock], [errors.Is] says so.
type Problem = web.Problem

// ClientConfig describes a remote system, and who speaks to it.
type ClientConfig struct {
	// URL is the base that [Prefix] follows, such as https://shop.example.
	URL string

	// Credential is sent as the bearer token, and only to URL.
	Credential system.Secret

	// Grant and Workspace go in each envelope. This library's server knows them
	// from the credential, so for it they may be empty; [Client.Catalog] tells them.
	Grant, Workspace string

	// AllowPlainHTTP lets the credential travel unencrypted to another machine.
	AllowPlainHTTP bool

	// Transport makes the requests. The default keeps connections for many callers.
	Transport http.RoundTripper

	// Timeout bounds each attempt, beyond the wait of a long poll. The default is a minute.
	Timeout time.Duration

	// Attempts is the most tries of a request that is safe to repeat. The default is 4.
	Attempts int

	// MaxAnswerBytes bounds what is read of an answer. The default is 64 MiB.
	MaxAnswerBytes int64

	// Logger is told when the server lacks a route. The default is [slog.Default].
	Logger *slog.Logger
}

// A Client is a speaker on a remote system. It is safe for concurrent use.
//
// It tries again after a fault only where that cannot do a thing twice: a
// commit, with the same key; a rollback that has a key; a status, a watch, a dry
// run and the catalog. A proposal, or a query, which may use up a quota, is sent
// again only if the system is known not to have heard it.
type Client struct {
	base      string        // ends with Prefix
	bearer    func() string // a function, so that printing a Client shows no credential
	header    nilwire.Header
	transport http.RoundTripper
	timeout   time.Duration
	attempts  int
	maxBytes  int64
	log       *slog.Logger

	mu    sync.Mutex
	lacks []Extension
}

var _ nilwire.Speaker = (*Client)(nil)

// NewClient checks the configuration. It sends nothing.
func NewClient(c ClientConfig) (*Client, error) {
	base, err := c.base()
	if err != nil {
		return nil, fmt.Errorf("nilhttp: %w", err)
	}
	credential := strings.TrimSpace(string(c.Credential))
	switch {
	case strings.ContainsFunc(credential, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("nilhttp: the credential has a space or a character that is not ASCII; give it alone, as it was issued")
	case c.Timeout < 0 || c.Attempts < 0 || c.MaxAnswerBytes < 0:
		return nil, errors.New("nilhttp: Timeout, Attempts and MaxAnswerBytes cannot be negative")
	}
	if c.Transport == nil {
		c.Transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: 256, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10,
		}
	}
	return &Client{
		base: base, bearer: func() string { return credential }, header: nilwire.Header{Grant: c.Grant, Workspace: c.Workspace},
		transport: c.Transport, timeout: cmp.Or(c.Timeout, time.Minute), attempts: cmp.Or(c.Attempts, 4),
		maxBytes: cmp.Or(c.MaxAnswerBytes, 64<<20), log: cmp.Or(c.Logger, slog.Default()),
	}, nil
}

// base takes the URL with or without a final slash, or the prefix itself.
func (c ClientConfig) base() (string, error) {
	text := strings.TrimSpace(c.URL)
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#"):
		return "", errors.New("the URL must be http or https, a host and perhaps a path, such as https://shop.example")
	case u.Scheme == "http" && c.Credential != "" && !c.AllowPlainHTTP && !isLoopback(u.Hostname()):
		return "", fmt.Errorf("the credential would travel to %s unencrypted; use https, or allow plain HTTP", u.Host)
	}
	root := strings.TrimSuffix(strings.TrimRight(text, "/")+"/", Prefix)
	return strings.TrimSuffix(root, "/") + Prefix, nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// Close closes the connections that are idle. The client still works afterwards.
func (c *Client) Close() { (&http.Client{Transport: c.transport}).CloseIdleConnections() }
