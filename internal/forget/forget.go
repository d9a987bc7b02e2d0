// Package forget carries an erasure from the engine to the plan runners that
// share its store. Neither imports the other, so the request is a due record.
package forget

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/nilscript-go/nilscript/store"
)

// The kinds of record.
const (
	KindRun     = "run" // the head of a plan's run
	KindRequest = "runforget"
)

// A Request asks for runs to be removed.
type Request struct {
	// Mentions are ids, of a person or a proposal. A run that holds any of them
	// goes. With none, every run goes.
	Mentions []string `json:"mentions"`

	// After is the last run that has been looked at.
	After string `json:"after,omitempty"`
}

// Ask leaves a request for the runners, if the workspace has any runs.
func Ask(ctx context.Context, tx store.Tx, id string, now time.Time, mentions ...string) error {
	runs, err := tx.List(ctx, store.Range{Kind: KindRun, Limit: 1})
	if len(runs) == 0 {
		return err
	}
	value, err := json.Marshal(Request{Mentions: mentions})
	tx.Put(store.Record{Key: store.Key{Kind: KindRequest, ID: id}, Value: value, Due: now})
	return err
}
