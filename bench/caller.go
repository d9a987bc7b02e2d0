package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A caller is one connection of the load generator. It does as little as it can,
// since it may share its cores with the server.
type caller struct {
	conn     net.Conn
	answers  *bufio.Reader
	host     string
	path     string // up to the route
	bearer   string
	speakers string // the envelope's members that say who speaks
}

func dial(ctx context.Context, c nilhttp.ClientConfig) (*caller, error) {
	if _, err := nilhttp.NewClient(c); err != nil { // which says what is wrong with a URL or a credential
		return nil, err
	}
	u, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil {
		return nil, err
	}
	connect, port := new(net.Dialer).DialContext, u.Port()
	if u.Scheme == "https" {
		connect = new(tls.Dialer).DialContext
	}
	conn, err := connect(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(port, u.Scheme)))
	if err != nil {
		return nil, err
	}
	return &caller{
		conn: conn, answers: bufio.NewReader(conn), host: u.Host, bearer: strings.TrimSpace(string(c.Credential)),
		path:     strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), strings.TrimRight(nilhttp.Prefix, "/")) + nilhttp.Prefix,
		speakers: fmt.Sprintf(`"grant":%s,"workspace":%s`, nilwire.Args(c.Grant), nilwire.Args(c.Workspace)),
	}, nil
}

// act proposes and commits, and fails unless the action is executed. The key needs no escapes.
func (c *caller) act(proposal, key string) error {
	offer, err := c.say("propose", nilwire.PROPOSE, key, proposal)
	if err != nil {
		return err
	}
	if offer.ID == "" {
		return fmt.Errorf("the proposal was refused: %s %q", offer.Code, offer.Message)
	}
	status, err := c.say("commit", nilwire.COMMIT, key, fmt.Sprintf(`{"proposal":%s,"idempotency_key":%q}`, nilwire.Args(offer.ID), key))
	if err == nil && status.State != nilwire.StateExecuted {
		err = fmt.Errorf("the action is not executed: %s%s %q", status.State, status.Code, status.Message)
	}
	return err
}

// A reply is the little of a PROPOSAL or a STATUS that a caller reads.
type reply struct {
	ID      string        `json:"id"`
	State   nilwire.State `json:"state"`
	Code    nilwire.Code  `json:"code"`
	Message string        `json:"message"`
}

func (c *caller) say(route string, p nilwire.Performative, key, body string) (reply, error) {
	now := time.Now()
	sentence := fmt.Sprintf(`{"nil":%q,"id":"%s-%s","performative":%q,%s,"ts":%q,"body":%s}`,
		nilwire.Version, key, route, p, c.speakers, now.UTC().Format(time.RFC3339), body)
	_ = c.conn.SetDeadline(now.Add(time.Minute)) // it fails only on a closed connection, as the write then will
	if _, err := fmt.Fprintf(c.conn, "POST %s%s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		c.path, route, c.host, c.bearer, len(sentence), sentence); err != nil {
		return reply{}, err
	}
	answer, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		return reply{}, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		detail, _ := io.ReadAll(io.LimitReader(answer.Body, 300))
		return reply{}, fmt.Errorf("%s: %s %q", route, answer.Status, detail)
	}
	var envelope struct {
		Body reply `json:"body"`
	}
	err = json.UnmarshalRead(answer.Body, &envelope)
	return envelope.Body, err
}
