package system

import (
	"cmp"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/outbox"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// findProposalsWithMessages returns those of the sorted ids that have notices or messages.
// Most have none, and it skips them without a read.
func findProposalsWithMessages(t *txn, ids []string) (map[string]bool, error) {
	hasMessages := map[string]bool{}
	for _, kind := range []string{records.KindNotice, outbox.KindMessage, outbox.KindDeadLetter} {
		var next string // the first id after the last one that was read
		for _, id := range ids {
			if next <= id {
				found, err := t.List(t.Context, store.Range{Kind: kind, After: id, Limit: 1})
				if err != nil {
					return nil, err
				}
				if len(found) == 0 {
					break
				}
				next = found[0].ID
			}
			hasMessages[id] = hasMessages[id] || strings.HasPrefix(next, id)
		}
	}
	return hasMessages, nil
}

// eraseMessages blanks a proposal's notices and events, delivered or not.
func eraseMessages(t *txn, proposalID string) error {
	notices, err := t.List(t.Context, store.Range{Kind: records.KindNotice, Prefix: proposalID + ".", Limit: maxPageSize})
	for _, notice := range notices {
		if notice.Value, err = eraseNotice(notice.Value); err != nil {
			return err
		}
		t.Put(notice)
	}
	return cmp.Or(err, t.newPublisher().outbox.Rewrite(t.Context, proposalID, func(m *outbox.Message) ([]byte, error) {
		if m.Sink == sinkNotices {
			return eraseNotice(m.Body)
		}
		return eraseEvent(m.Body)
	}))
}

func eraseNotice(stored []byte) ([]byte, error) {
	return rewriteJSON(stored, func(n *Notice) error { n.Preview = newErasedPreview(); return nil })
}

func eraseEvent(stored []byte) ([]byte, error) {
	type fields nilwire.Event // read without the wire's limits, which an event may exceed
	return rewriteJSON(stored, func(e *Event) (err error) {
		e.Body, err = rewriteJSON(e.Body, func(body *fields) (err error) {
			body.Result = anonymizeResult(body.Result)
			body.Data, err = rewriteJSON(body.Data, func(d *eventData) error { d.Preview, d.Resolved = nil, nil; return nil })
			return err
		})
		return err
	})
}

func rewriteJSON[T any](stored []byte, modify func(*T) error) ([]byte, error) {
	var value T
	if err := jsonv2.Unmarshal(stored, &value); err != nil {
		return nil, err
	}
	if err := modify(&value); err != nil {
		return nil, err
	}
	return records.Encode(value)
}
