package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/identifier"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// An Owner is the handle of a person in charge of one workspace. Whatever they
// change through it is audited under their name. Never give one to an agent.
//
// Its methods return [ErrNotFound] and [ErrInvalid], wrapped, for a caller's
// mistakes. Any other error means that the infrastructure failed.
type Owner struct {
	system    *System
	workspace string
	actor     string
	approver  proposal.Approver
}

// Owner returns the handle for someone whom the host has authenticated. The
// actor names them and their channel, as in "dashboard:42", and is audited with
// the prefix "owner:". A workspace is created when it is first changed.
func (s *System) Owner(workspace, actor string) *Owner {
	return &Owner{system: s, workspace: workspace, actor: strings.TrimPrefix(actor, nilwire.OwnerPrefix)}
}

// As returns a handle like o for one person, with the roles that the host knows
// them to hold. Only such a handle counts towards a quorum: an actor names a
// channel too, and one person must not count once for each.
func (o *Owner) As(person string, roles ...string) *Owner {
	identified := *o
	identified.approver = proposal.Approver{Person: person, Roles: slices.Clone(roles)}
	return &identified
}

// Identity returns the handle's workspace, and its actor as that is audited.
func (o *Owner) Identity() (workspace, actor string) {
	return o.workspace, nilwire.OwnerPrefix + o.actor
}

// Now returns the engine's time, by which proposals cool and expire.
func (o *Owner) Now() time.Time { return o.system.config.Now() }

func (o *Owner) newRequest(ctx context.Context, act string) *request {
	r := o.system.newRequest(o.workspace, audit.Actor{Type: audit.Owner, ID: nilwire.OwnerPrefix + o.actor})
	r.origin.Act = act
	r.applyHeader(nilwire.HeaderFrom(ctx))
	return r
}

func (o *Owner) validateIdentity() error {
	err := errors.Join(identifier.Validate("the workspace", o.workspace), identifier.Validate("the actor", o.actor))
	if o.approver.Person != "" {
		err = errors.Join(err, identifier.Validate("the person", o.approver.Person))
	}
	return wrapInvalid(err)
}

func (o *Owner) handleRequest(ctx context.Context, r *request, run step) (result, error) {
	if err := o.validateIdentity(); err != nil {
		return result{}, err
	}
	if err := o.system.beginCall(); err != nil {
		return result{}, err
	}
	defer o.system.endCall()
	return o.system.handleRequest(ctx, r, run)
}

// A control makes one change, and returns the fields that it adds to its audit record.
type control func(*txn) (audit.Record, error)

// runControl applies a control, and audits it as act on target.
func (o *Owner) runControl(ctx context.Context, act, target string, apply control) error {
	return o.runControlRequest(ctx, o.newRequest(ctx, act), target, apply)
}

// runControlRequest works whatever the clock says: no control depends on the time, and
// one may be how the owner stops something.
func (o *Owner) runControlRequest(ctx context.Context, r *request, target string, apply control) error {
	if len(target) > store.MaxIDBytes {
		return newNotFoundError("record", target)
	}
	r.unconditional = true
	_, err := o.handleRequest(ctx, r, func(t *txn) (result, error) {
		record, err := apply(t)
		if err != nil {
			return result{}, err
		}
		record.Target = cmp.Or(record.Target, target)
		return result{}, t.appendAudit(&r.origin, audit.Entry{Record: record}, nil)
	})
	return err
}

// deleteRecord deletes the record of key, which errors describe as a name.
func (o *Owner) deleteRecord(ctx context.Context, act, name string, key store.Key) error {
	return o.runControl(ctx, act, key.ID, func(t *txn) (audit.Record, error) {
		record, err := t.GetRecord(key)
		if err == nil && record.Value == nil {
			err = newNotFoundError(name, key.ID)
		}
		t.Delete(key)
		return audit.Record{}, err
	})
}

// updateProposal runs a step on a proposal, or refuses if there is none of that id.
func (o *Owner) updateProposal(ctx context.Context, r *request, id string, run func(*action) (result, error)) (nilwire.Status, error) {
	if malformed := (nilwire.Status{Proposal: id}).Check(); malformed != nil {
		return nilwire.Status{Refusal: malformed}, nil
	}
	r.addReads(records.ProposalKey(id))
	return toStatus(o.handleRequest(ctx, r, func(t *txn) (result, error) {
		switch a, err := t.loadAction(id); {
		case err != nil:
			return result{}, err
		case a == nil:
			return grantTxn{txn: t, auth: &authz.Snapshot{}, origin: &r.origin}.refuseRequest(denyMissingProposal())
		default:
			return run(a)
		}
	}))
}

// openReader returns the workspace's records, for a call that changes nothing.
func (o *Owner) openReader() (store.Reader, error) {
	if err := o.validateIdentity(); err != nil {
		return nil, err
	}
	return o.system.config.Store.Read(o.workspace), nil
}

// wrapInvalid returns nil if err is nil.
func wrapInvalid(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrInvalid, err)
}

func newNotFoundError(name, id string) error {
	return fmt.Errorf("%w: the workspace has no %s %s", ErrNotFound, name, jsonx.Quote(id))
}
