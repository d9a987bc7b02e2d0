package effect

import (
	"context"
	"reflect"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// An effect and its recheck may be started by a commit, an approval, the end of a
// cooling delay or a recovery. Their context is the same in each case: it has the
// proposal's trace, and no value of the caller's.

func withTrace(ctx context.Context, trace string) context.Context {
	return nilwire.WithHeader(ctx, nilwire.Header{Trace: trace})
}

// Detach returns a context that has only the trace, and ends with caller or after timeout.
func Detach(caller context.Context, trace string, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(withTrace(context.Background(), trace), timeout)
	stop := context.AfterFunc(caller, cancel)
	return ctx, func() { stop(); cancel() }
}

// An updateContext is the context of a store's update, without the values that it
// inherited from caller. The store's own values remain, such as memstore's undo log.
type updateContext struct {
	context.Context
	caller context.Context
}

func (c updateContext) Value(key any) any {
	value := c.Context.Value(key)
	if inherited := c.caller.Value(key); inherited != nil && (!isPointer(value) || value == inherited) {
		return nil
	}
	return value
}

// isPointer reports whether value has an identity, by which a store's value can be
// told from the caller's under the same key.
func isPointer(value any) bool { return reflect.ValueOf(value).Kind() == reflect.Pointer }
