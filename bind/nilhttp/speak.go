package nilhttp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Propose previews a write.
func (c *Client) Propose(ctx context.Context, p nilwire.Propose) (nilwire.Proposal, error) {
	return readProposal(post(ctx, c, request{route: "propose"}, nilwire.PROPOSE, p, nilwire.Decode[nilwire.Propose]))
}

// Commit carries out a proposal, or parks it until the owner approves. After an
// error it may have done either: repeat it with the same key to learn which.
func (c *Client) Commit(ctx context.Context, body nilwire.Commit) (nilwire.Status, error) {
	return readStatus(post(ctx, c, request{route: "commit", repeatable: true}, nilwire.COMMIT, body, nilwire.Decode[nilwire.Commit]))
}

// Status reports where a proposal stands.
func (c *Client) Status(ctx context.Context, proposal string) (nilwire.Status, error) {
	return readStatus(c.getProposal(ctx, request{route: "status"}, proposal, queryOf(c.headerFor(ctx))))
}

// Query reads.
func (c *Client) Query(ctx context.Context, q nilwire.Query) (nilwire.Answer, error) {
	return readAnswer(post(ctx, c, request{route: "query"}, nilwire.QUERY, q, nilwire.Decode[nilwire.Query]))
}

// Rollback previews the undoing of an effect.
func (c *Client) Rollback(ctx context.Context, r nilwire.Rollback) (nilwire.Proposal, error) {
	return readProposal(post(ctx, c, request{route: "rollback", repeatable: r.Key != ""}, nilwire.ROLLBACK, r, nilwire.Decode[nilwire.Rollback]))
}

func (c *Client) headerFor(ctx context.Context) nilwire.Header {
	h := nilwire.HeaderFrom(ctx)
	h.Grant, h.Workspace = cmp.Or(h.Grant, c.header.Grant), cmp.Or(h.Workspace, c.header.Workspace)
	return h
}

type checker interface{ Check() *nilwire.Refusal }

// post sends a body in an envelope. A malformed one is sent too, so that it goes
// on record, unless JSON cannot carry it as it is: that one is refused here.
func post[T checker](ctx context.Context, c *Client, r request, p nilwire.Performative, body T, decode func([]byte) (T, *nilwire.Refusal)) (response, error) {
	e := nilwire.Envelope{Header: c.headerFor(ctx), Performative: p, Time: time.Now().UTC()}
	e.ID = cmp.Or(e.ID, rand.Text())
	var err error
	e.Body, err = web.Marshal(body)
	if malformed := body.Check(); malformed != nil {
		if _, carried := decode(e.Body); err != nil || !reflect.DeepEqual(carried, malformed) {
			return response{refusal: malformed}, nil
		}
	}
	if err == nil {
		r.body, err = e.MarshalJSON()
	}
	if err != nil {
		return response{}, fmt.Errorf("nilhttp: %s: %w", r.route, err)
	}
	if len(r.body) > nilwire.MaxSentenceBytes { // a server may hang up on it before we hear why
		_, tooLarge := nilwire.Decode[nilwire.Envelope](r.body)
		return response{refusal: tooLarge}, nil
	}
	return c.do(ctx, r)
}

// getProposal asks about a proposal whose id, whatever it holds, stays one segment of the path.
func (c *Client) getProposal(ctx context.Context, r request, id string, query url.Values) (response, error) {
	if malformed := (nilwire.Status{Proposal: id}).Check(); malformed != nil {
		return response{refusal: malformed}, nil
	}
	segment := strings.ReplaceAll(url.PathEscape(id), ".", "%2E")
	r.rest, r.repeatable = "/"+segment+"?"+query.Encode(), true
	return c.do(ctx, r)
}

func readProposal(r response, err error) (nilwire.Proposal, error) {
	if err != nil || r.refusal != nil {
		return nilwire.Proposal{Refusal: r.refusal}, err
	}
	return unwrap(r.body, nilwire.DecodeReply[nilwire.Proposal], func(nilwire.Proposal) nilwire.Performative { return nilwire.PROPOSAL })
}

func readStatus(r response, err error) (nilwire.Status, error) {
	if err != nil || r.refusal != nil {
		return nilwire.Status{Refusal: r.refusal}, err
	}
	return unwrap(r.body, nilwire.DecodeReply[nilwire.Status], nilwire.Status.Performative)
}

// readAnswer reads a bare answer, or a refusal in its envelope.
func readAnswer(r response, err error) (nilwire.Answer, error) {
	if err != nil || r.refusal != nil {
		return nilwire.Answer{Refusal: r.refusal}, err
	}
	answer, fault := nilwire.DecodeReply[nilwire.Answer](r.body)
	if fault == nil {
		return answer, nil
	}
	if p, err := readProposal(r, nil); err == nil && p.Refusal != nil {
		return nilwire.Answer{Refusal: p.Refusal}, nil
	}
	return nilwire.Answer{}, notNIL(fault.Message)
}

// unwrap reads an envelope and its body, which must be of the kind that the envelope says.
func unwrap[T any](data []byte, decode func([]byte) (T, *nilwire.Refusal), kind func(T) nilwire.Performative) (none T, err error) {
	e, fault := nilwire.DecodeReply[nilwire.Envelope](data)
	if fault != nil {
		return none, notNIL(fault.Message)
	}
	body, fault := decode(e.Body)
	switch {
	case fault != nil:
		return none, notNIL(fault.Message)
	case kind(body) != e.Performative:
		return none, notNIL(fmt.Sprintf("it says %s, and holds a %s", e.Performative, kind(body)))
	}
	return body, nil
}

// ErrNotNIL means that a server answered with something that is not the
// protocol. The sentence may have been acted on all the same.
var ErrNotNIL = errors.New("nilhttp: the server's answer is not NIL")

// notNIL does not wrap the decoder's refusal, which would pass for the system's.
func notNIL(why string) error { return fmt.Errorf("%w: %s", ErrNotNIL, why) }
