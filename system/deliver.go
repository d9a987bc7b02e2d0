package system

import (
	"context"
	"errors"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/outbox"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// deliverMessage leases a due message, sends it with no lock held, and records the result.
func (s *System) deliverMessage(ctx context.Context, d store.Due) error {
	r := s.newSystemRequest(d.Workspace, d.Key)
	r.unconditional = true
	var (
		message   *outbox.Message
		endpoints []records.Endpoint
	)
	_, err := s.runStep(ctx, r, func(t *txn) (_ result, err error) {
		endpoints = t.workspace.Endpoints
		message, err = t.newPublisher().outbox.Claim(t.Context, d.ID)
		return result{}, err
	})
	if err != nil || message == nil {
		return err
	}

	failure := ""
	if err := s.sendMessage(ctx, endpoints, message); err != nil {
		failure = "not delivered: " + effect.Redact(err, message.Body)
		s.config.Logger.WarnContext(ctx, "nilscript: a delivery failed", "workspace", d.Workspace, "message", d.ID, "error", failure)
	}
	_, err = s.runStep(ctx, r, func(t *txn) (result, error) {
		hasLease, err := t.newPublisher().outbox.RecordDelivery(t.Context, message, failure)
		if err != nil || !hasLease || message.Sink != sinkNotices {
			return result{}, err
		}
		return result{}, recordNoticeDelivery(t, message, failure == "")
	})
	return err
}

var errNoReceiver = errors.New("this node's Config has no function for it")

func (s *System) sendMessage(ctx context.Context, endpoints []records.Endpoint, message *outbox.Message) (err error) {
	defer effect.RecoverPanic("the receiver", &err)
	ctx, cancel := context.WithTimeout(ctx, outbox.Timeout)
	defer cancel()

	c := &s.config
	index := slices.IndexFunc(endpoints, func(e records.Endpoint) bool { return e.ID == message.Sink })
	switch {
	case message.Sink == sinkNotices:
		return callReceiver(ctx, c.Notify, message)
	case message.Sink == sinkEvents:
		return callReceiver(ctx, c.OnEvent, message)
	case index < 0:
		return nil // the owner has removed the endpoint
	case c.Webhook == nil:
		return errNoReceiver
	default:
		return callReceiver(ctx, func(ctx context.Context, e Event) error { return c.Webhook(ctx, Endpoint(endpoints[index]), e) }, message)
	}
}

func callReceiver[T Event | Notice](ctx context.Context, receive func(context.Context, T) error, message *outbox.Message) error {
	if receive == nil {
		return errNoReceiver
	}
	var body T
	if err := jsonv2.Unmarshal(message.Body, &body); err != nil {
		return err
	}
	return receive(ctx, body)
}

// recordNoticeDelivery removes a delivered notice from the inbox, unless it requires an
// action. If one that does fails its first delivery, an event reports that.
func recordNoticeDelivery(t *txn, message *outbox.Message, delivered bool) error {
	var n Notice
	if err := jsonv2.Unmarshal(message.Body, &n); err != nil {
		return err
	}
	if delivered && !n.Kind.requiresAction() {
		t.Delete(store.Key{Kind: records.KindNotice, ID: n.ID})
	}
	if delivered || !n.Kind.requiresAction() || message.Attempts > 0 {
		return nil
	}
	a, err := t.loadAction(n.Proposal)
	if a == nil || err != nil {
		return err
	}
	return a.recordEntry(audit.Entry{Record: audit.Record{Act: "notice_undelivered", Events: []nilwire.EventKind{nilwire.EventHandoffHuman}}}, a.p)
}
