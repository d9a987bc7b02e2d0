package backend_test

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

// A lossyStore loses the answer to each write that is made outside a transaction.
type lossyStore struct {
	store.Store
	lands bool
}

type (
	lossyReader struct {
		store.Reader
		lands bool
	}
	lossyConn struct {
		store.Conn
		lands bool
	}
)

func (s lossyStore) Read(workspace string) store.Reader {
	return lossyReader{s.Store.Read(workspace), s.lands}
}

func (r lossyReader) Conn() store.Conn { return lossyConn{r.Reader.Conn(), r.lands} }

func (c lossyConn) ExecContext(ctx context.Context, query string, args ...any) (_ sql.Result, err error) {
	if c.lands {
		_, err = c.Conn.ExecContext(ctx, query, args...)
	}
	return nil, errors.Join(err, errors.New("the connection was reset"))
}

func TestAMessageWhoseAnswerIsLostIsLookedUpAndNotSentAgain(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		for lands, want := range map[bool]nilwire.State{true: nilwire.StateExecuted, false: nilwire.StateFailedRetryable} {
			config := s.Config()
			config.Store = lossyStore{s.store, lands}
			node := systemtest.NewAt(t, config, s.Clock)
			status := node.Do(node.Grant(everything()), "services.send_followup", map[string]string{"party_id": "CL-1", "message": "Hi"})
			require.Equal(t, nilwire.StateExecuting, status.State)
			node.Advance(10 * time.Minute)
			assert.Equal(t, want, node.State(status.Proposal))
		}
		assert.EqualValues(t, 1, s.number(`SELECT COUNT(*) FROM shop_gateway`))
	})
}

func TestANewClientHasConsentedAndManyRetriesSendEachMessageOnce(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		s.do("services.create_client", `{"name": "Layla", "phone": "0500000110"}`)
		var retries sync.WaitGroup
		var sent []string
		for range 5 {
			p := s.propose("services.send_followup", followUp("Layla"))
			sent = append(sent, p.ID)
			for range 10 {
				retries.Go(func() { s.commit(p) })
			}
		}
		retries.Wait()
		for _, proposal := range sent {
			s.succeeded(proposal)
		}
		assert.EqualValues(t, 5, s.number(`SELECT COUNT(*) FROM shop_gateway WHERE address = '+966500000110'`))
	})
}
