package backend

import (
	"context"
	"time"

	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/verb"
)

// outgoing is the facts of any verb that sends a message.
type outgoing interface {
	Outgoing() profile.Message
	Outcome(id string) verb.Outcome
}

// send hands a message to the gateway. That is a table here, but it is written
// as a remote service would be: outside the engine's transaction, under the
// effect's key. If the answer is lost, the engine looks for that key.
func send[F outgoing](s *Shop) verb.Effect[F] {
	deliver := func(ctx context.Context, call verb.Call, facts F) (verb.Outcome, error) {
		m := facts.Outgoing()
		return facts.Outcome(call.Key), s.db(call).exec(ctx,
			`INSERT INTO shop_gateway (workspace, id, channel, address, body, document) VALUES ($1, $2, $3, $4, $5, $6)`,
			call.Key, m.Channel, m.To, m.Text, m.Document)
	}
	lookUp := func(ctx context.Context, call verb.Call, facts F) (verb.Outcome, error) {
		_, err := s.db(call).message(ctx, call.Key)
		return facts.Outcome(call.Key), err
	}
	return verb.External(deliver).Overlapping().LookUp(lookUp, time.Minute)
}

func (d db) message(ctx context.Context, id string) (m profile.Message, err error) {
	err = d.row(ctx, `SELECT channel, address, body, document FROM shop_gateway WHERE workspace = $1 AND id = $2`, id).
		scan(&m.Channel, &m.To, &m.Text, &m.Document)
	return m, err
}
