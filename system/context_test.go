package system_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

const testTrace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

type (
	callerKey struct{}
	tenantKey struct{}
)

// contextValues is what a callback finds in its context.
type contextValues struct {
	caller, tenant any
	header         nilwire.Header
}

func readContextValues(ctx context.Context) contextValues {
	return contextValues{ctx.Value(callerKey{}), ctx.Value(tenantKey{}), nilwire.HeaderFrom(ctx)}
}

func withTenantContext(c *system.Config) {
	c.Context = func(ctx context.Context, call verb.Call) context.Context {
		return context.WithValue(ctx, tenantKey{}, call.Workspace)
	}
}

func TestContext_IsSameOnEveryPath(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"InTx", "External"} {
		for path, floor := range map[string]tier.Tier{"commit": tier.Low, "approval": tier.High, "cooling": tier.Critical} {
			t.Run(mode+" "+path, func(t *testing.T) {
				testdb.Each(t, func(t *testing.T, db testdb.DB) {
					var (
						mu   sync.Mutex
						seen []contextValues
					)
					recordValues := func(ctx context.Context, _ verb.Call, _ payment) error {
						mu.Lock()
						defer mu.Unlock()
						seen = append(seen, readContextValues(ctx))
						return nil
					}
					pay := newPaymentVerb(recordValues, recordValues)
					if pay.Floor = floor; mode == "External" {
						pay.Execute = verb.External(func(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
							return verb.Outcome{}, recordValues(ctx, call, p)
						})
					}
					f := newFixture(t, db, connectInProcess, withVerb(pay), withTenantContext)

					agentCtx := context.WithValue(t.Context(), callerKey{}, "agent")
					p, err := f.agent.Propose(nilwire.WithHeader(agentCtx, nilwire.Header{Trace: testTrace}), nilwire.Propose{Verb: "shop.pay", Args: nilwire.Args(payment{})})
					require.NoError(t, err)
					require.Equal(t, []any{"agent", workspaceID}, []any{seen[0].caller, seen[0].tenant}, "PROPOSE resolves under its caller's context")
					seen = nil

					_, err = f.agent.Commit(agentCtx, nilwire.Commit{Proposal: p.ID, Key: p.ID})
					require.NoError(t, err)
					if floor != tier.Low {
						_, err = f.Owner.Decide(context.WithValue(t.Context(), callerKey{}, &struct{ name string }{"owner"}), nilwire.Decide{Proposal: p.ID, Approved: true})
						require.NoError(t, err)
					}
					f.Advance(tier.MinCooling)

					require.Equal(t, executed, f.State(p.ID))
					expected := contextValues{tenant: workspaceID, header: nilwire.Header{Trace: testTrace}}
					assert.Equal(t, []contextValues{expected, expected}, seen, "the recheck and the effect")
				})
			})
		}
	}
}

func TestContext_HookFailureFailsClosed(t *testing.T) {
	for name, extend := range map[string]func(context.Context) context.Context{
		"nil":   func(context.Context) context.Context { return nil },
		"panic": func(context.Context) context.Context { panic("no tenant") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newMemoryFixture(t, func(c *system.Config) {
				c.Context = func(ctx context.Context, call verb.Call) context.Context {
					if call.InTx {
						return extend(ctx)
					}
					return ctx
				}
			})
			f.mustReachState("shop.note", `{"text": "a"}`, retryable)
			assert.Empty(t, f.listWrites())
			assert.Contains(t, f.logOutput(), "Config.Context")
		})
	}
}

func TestAfterCommit_RunsOnceAfterEffectIsDurable(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		var writeCounts []int
		failure := errors.New("the effect failed")
		f.setHook(func(stage string, call verb.Call) error {
			switch stage {
			case atResolve:
				call.AfterCommit(func(context.Context) { t.Error("a hook that Resolve registered has run") })
			case afterWrite:
				call.AfterCommit(func(ctx context.Context) {
					assert.Equal(t, workspaceID, ctx.Value(tenantKey{}))
					writeCounts = append(writeCounts, len(f.listWrites()))
				})
			case atVerify:
				return failure
			}
			return nil
		})
		id := f.mustReachState("shop.note", `{"text": "a"}`, retryable)
		assert.Empty(t, writeCounts, "the effect was rolled back")

		failure = nil
		assert.Equal(t, executed, f.sendCommit(id).State)
		assert.True(t, f.sendCommit(id).Replayed)
		assert.Equal(t, []int{1}, writeCounts)
	}, withTenantContext)
}

func TestAfterCommit_PanicKeepsOutcome(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		laterHookCount := 0
		f.setHook(func(stage string, call verb.Call) error {
			if stage == afterWrite {
				call.AfterCommit(func(context.Context) { panic("the mail server is down") })
				call.AfterCommit(func(context.Context) { laterHookCount++ })
			}
			return nil
		})
		f.mustReachState("shop.note", `{"text": "a"}`, executed)
		f.mustReachState("shop.wire", firstOrderArgs, executed)
		assert.Equal(t, 2, laterHookCount)
		assert.Contains(t, f.logOutput(), "the mail server is down")
	})
}
