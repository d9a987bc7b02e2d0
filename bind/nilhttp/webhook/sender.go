package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/nilscript-go/nilscript/system"
)

// SequenceHeader carries an event's Sequence, by which a receiver puts events
// in order. The signed webhook-id ends with the same number.
const SequenceHeader = "X-Nil-Sequence"

const (
	secretPrefix  = "whsec_"
	minKeyBytes   = 32
	maxReplyBytes = 16 << 10 // of a receiver's headers, and of its body
)

// Config describes a [Sender]. Only Key is required.
type Config struct {
	// Key is at least 32 random bytes, the same on every node. Each endpoint's
	// secret is derived from it, so no secret is stored.
	Key []byte

	// OldKey, while it is set, signs each delivery too. Receivers then have time
	// to take their new secrets after a change of Key.
	OldKey []byte

	// AllowPrivateAddresses lets an endpoint be on a loopback, private or
	// link-local address. Set it only if every owner may reach the host's network.
	AllowPrivateAddresses bool
}

// A Sender delivers events. It is safe for concurrent use.
type Sender struct {
	// derive returns an endpoint's signing keys, the present one first. As a
	// function, it keeps the host's keys from anything that prints a Sender.
	derive    func(endpoint string) [][]byte
	transport *http.Transport
}

// NewSender checks the configuration.
func NewSender(c Config) (*Sender, error) {
	keys := [][]byte{bytes.Clone(c.Key)}
	if len(c.OldKey) > 0 {
		keys = append(keys, bytes.Clone(c.OldKey))
	}
	for _, key := range keys {
		if len(key) < minKeyBytes {
			return nil, fmt.Errorf("webhook: a key has %d bytes; give at least %d random ones", len(key), minKeyBytes)
		}
	}
	dialer := &net.Dialer{Control: onlyPublic}
	if c.AllowPrivateAddresses {
		dialer.Control = nil
	}
	return &Sender{
		derive: func(endpoint string) (derived [][]byte) {
			for _, key := range keys {
				mac := hmac.New(sha256.New, key)
				mac.Write([]byte("nilscript webhook\n" + endpoint))
				derived = append(derived, mac.Sum(nil))
			}
			return derived
		},
		// There is no proxy, since one would dial addresses that we do not see.
		transport: &http.Transport{
			DialContext: dialer.DialContext, ForceAttemptHTTP2: true, DisableCompression: true,
			TLSHandshakeTimeout: 10 * time.Second, MaxResponseHeaderBytes: maxReplyBytes,
			MaxIdleConns: 256, MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second,
		},
	}, nil
}

// Secret returns what an endpoint's receiver verifies deliveries with.
// Show it only to an owner of the workspace that has the endpoint.
func (s *Sender) Secret(e system.Endpoint) string {
	return secretPrefix + base64.StdEncoding.EncodeToString(s.derive(e.ID)[0])
}

// Send makes one attempt at a delivery, which any answer but a 2xx fails: a
// redirect is not followed. Every attempt has the same id and body, and is
// signed afresh. Its error never holds the URL's path or query.
func (s *Sender) Send(ctx context.Context, to system.Endpoint, e system.Event) error {
	req, err := s.request(ctx, to, e)
	if err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, maxReplyBytes) // frees the connection for the next event
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("webhook: the receiver answered HTTP %d", resp.StatusCode)
	}
	return nil
}

func (s *Sender) request(ctx context.Context, to system.Endpoint, e system.Event) (*http.Request, error) {
	body, err := e.Envelope().MarshalJSON()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		return nil, errors.New("the endpoint's URL is not valid")
	} else if err != nil {
		return nil, err
	}

	sequence := strconv.FormatInt(e.Sequence, 10)
	id, now := e.ID+"_"+sequence, time.Now()
	var signatures []string
	for _, key := range s.derive(to.ID) {
		signature, err := sign(key, id, now, body)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	req.Header.Set(SequenceHeader, sequence)
	return req, nil
}

func sign(key []byte, id string, now time.Time, body []byte) (string, error) {
	signer, err := standardwebhooks.NewWebhookRaw(key)
	if err != nil {
		return "", err
	}
	return signer.Sign(id, now, body)
}

// Close closes the connections that are idle.
func (s *Sender) Close() { s.transport.CloseIdleConnections() }
