package validate

import (
	"encoding/json"
	"runtime"
	"sync"
	"weak"
)

// inUse has each compiled schema, by its text, for as long as something else holds
// it. So a plan is checked with the schemas that an engine in the same process has
// compiled, and the catalogs of other servers leave nothing behind.
var inUse sync.Map // of a string, weak.Pointer[schema]

// compile returns the compiled schema, which its callers share and do not modify.
func compile(text json.RawMessage) (*schema, error) {
	key := string(text)
	if kept, ok := inUse.Load(key); ok {
		if s := kept.(weak.Pointer[schema]).Value(); s != nil {
			return s, nil
		}
	}
	s, err := newSchema(text)
	if err != nil {
		return nil, err
	}
	kept := weak.Make(s)
	inUse.Store(key, kept)
	runtime.AddCleanup(s, func(key string) { inUse.CompareAndDelete(key, kept) }, key)
	return s, nil
}
