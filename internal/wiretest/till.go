package wiretest

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// Agent is the id of a [Till]'s grant.
const Agent = "agent"

// ErrOutage is how a [Till]'s store fails. No caller may see its text.
var ErrOutage = errors.New("db-7.internal refuses the connection")

// A Till is a small system for testing the bindings themselves. Its verbs are:
//
//	till.note   LOW and reversible; takes text, and perhaps a secret pin and a ref
//	till.pay    HIGH, with an amount in SAR that the owner may change
//	till.wipe   LOW, but only on an explicit request
//	till.wire   external; its outcome is always unknown
//	till.echo   a read that answers with its args
//	till.dump   a read that answers with so many bytes
//	vault.open  not granted
type Till struct {
	*systemtest.Engine

	// Local and Secret are the speaker and a credential of [Agent].
	Local  *system.Speaker
	Secret system.Secret

	// Writes counts the effects. While Down is set, the store fails with [ErrOutage].
	Writes atomic.Int64
	Down   atomic.Bool

	// Logger is the system's, and writes to what [Till.Log] returns.
	Logger *slog.Logger

	t   testing.TB
	log lockedText
}

// NewTill starts a till. The Config's verbs add to its own, and those named till.* are granted.
func NewTill(t testing.TB, c system.Config) *Till {
	t.Helper()
	till := &Till{t: t}
	till.Logger = slog.New(slog.NewTextHandler(&till.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	if c.Store == nil {
		c.Store = memstore.New()
	}
	c.Store, c.Verbs, c.Logger = fallible{c.Store, &till.Down}, append(till.verbs(), c.Verbs...), till.Logger
	till.Engine = systemtest.New(t, c)
	till.Local, till.Secret = till.Admit(systemtest.Workspace, Agent)
	return till
}

// Admit loads another grant like the agent's.
func (till *Till) Admit(workspace, id string) (*system.Speaker, system.Secret) {
	budgets := []grant.Budget{grant.Actions(1e9, grant.Day), grant.Money(nilwire.MustMoney("10000", "SAR"), grant.Day)}
	sp := till.Grant(grant.Grant{ID: id, Workspace: workspace, Scopes: []string{"till.*"}, Budgets: budgets})
	return sp, issue(till.t, till.System, workspace, id)
}

// Records returns the start of the audit trail.
func (till *Till) Records() (records []audit.Record) {
	entries, err := till.Owner.Trail(till.t.Context(), 0, 500)
	require.NoError(till.t, err)
	for _, e := range entries {
		records = append(records, e.Record)
	}
	return records
}

// Last returns the last of [Till.Records].
func (till *Till) Last() audit.Record {
	records := till.Records()
	return records[len(records)-1]
}

// Log returns all that has been logged.
func (till *Till) Log() string {
	till.log.Lock()
	defer till.log.Unlock()
	return till.log.text.String()
}

type (
	noteArgs struct {
		Text string `json:"text"`
		PIN  string `json:"pin,omitzero"`
		Ref  int64  `json:"ref,omitzero"`
	}
	noteFacts struct {
		Text string `json:"text"`
		PIN  string `json:"pin" nil:"secret"`
		Ref  int64  `json:"ref" nil:"id"`
	}
	payArgs struct {
		Amount nilwire.Decimal `json:"amount"`
	}
	payFacts struct {
		Amount nilwire.Money `json:"amount"`
	}
	dumpArgs struct {
		Bytes int `json:"bytes"`
	}
)

func (till *Till) verbs() []verb.Verb {
	note, wipe, wire := till.note("till.note"), till.note("till.wipe"), till.note("till.wire")
	note.Description = "Writes a note."
	note.Undo = verb.ReverseBy(till.note("till.erase"), func(_ context.Context, _ verb.Call, done verb.Done[noteFacts]) (noteFacts, error) {
		return done.Facts, nil
	})
	wipe.ExplicitRequest = true
	wire.Execute = verb.External(func(_ context.Context, _ verb.Call, f noteFacts) (verb.Outcome, error) {
		return verb.Outcome{}, errors.New("no answer for pin " + f.PIN)
	})
	pay := verb.Write[payArgs, payFacts]{
		Name: "till.pay", Floor: tier.High, Preview: preview.Templates{"en": "Pay {amount}"},
		Resolve: func(_ context.Context, _ verb.Call, a payArgs) (payFacts, error) {
			return payFacts{nilwire.MustMoney(a.Amount.String(), "SAR")}, nil
		},
		Exposure:   func(f payFacts) nilwire.Money { return f.Amount },
		Modifiable: []string{"amount"},
		Modify:     func(_ context.Context, _ verb.Call, _, wanted payFacts) (payFacts, error) { return wanted, nil },
		Execute:    verb.InTx(func(context.Context, verb.Call, payFacts) (verb.Outcome, error) { return till.write() }),
	}
	anything := json.RawMessage(`{"type": "object", "additionalProperties": true}`)
	echo := verb.DynamicRead{
		Name: "till.echo", Args: anything, Answer: anything,
		Run: func(_ context.Context, _ verb.Call, args json.RawMessage) (json.RawMessage, error) { return args, nil },
	}
	dump := verb.Read[dumpArgs, map[string]string]{
		Name: "till.dump",
		Run: func(_ context.Context, _ verb.Call, a dumpArgs) (map[string]string, error) {
			return map[string]string{"text": strings.Repeat("x", a.Bytes)}, nil
		},
	}
	return []verb.Verb{note, pay, wipe, wire, echo, dump, till.note("vault.open")}
}

func (till *Till) note(name string) verb.Write[noteArgs, noteFacts] {
	return verb.Write[noteArgs, noteFacts]{
		Name: name, Floor: tier.Low, Preview: preview.Templates{"en": "Note {text}", "ar": "تدوين {text}"},
		Resolve: func(_ context.Context, _ verb.Call, a noteArgs) (noteFacts, error) { return noteFacts(a), nil },
		Execute: verb.InTx(func(context.Context, verb.Call, noteFacts) (verb.Outcome, error) { return till.write() }),
	}
}

func (till *Till) write() (verb.Outcome, error) {
	till.Writes.Add(1)
	return verb.Outcome{Entity: nilwire.Entity{Type: "line", ID: "line_1"}}, nil
}

type fallible struct {
	store.Store
	down *atomic.Bool
}

func (s fallible) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	if s.down.Load() {
		return ErrOutage
	}
	return s.Store.Update(ctx, scope, fn)
}

type lockedText struct {
	sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(p)
}
