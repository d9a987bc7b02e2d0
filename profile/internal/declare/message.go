package declare

import (
	"context"

	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/verb"
)

// Outgoing is the facts of a verb that sends a message.
type Outgoing interface{ Outgoing() profile.Message }

// Delivered asks a gateway whether it has the message that the facts describe.
func Delivered[F Outgoing](sent profile.Get[profile.Message]) Verify[F] {
	return Holds(sent, func(m profile.Message, facts F) bool { return m == facts.Outgoing() })
}

// Sending completes a verb that sends an agent's own words: it is outbound, the
// owner may reword the fact that holds them, and the gateway is asked for the message.
func Sending[A any, F Outgoing](text string, sent profile.Get[profile.Message], w verb.Write[A, F]) verb.Write[A, F] {
	w.Outbound, w.Modifiable, w.Verify = true, []string{text}, Delivered[F](sent)
	w.Modify = func(_ context.Context, _ verb.Call, _, wanted F) (F, error) {
		return wanted, NotBlank(text, wanted.Outgoing().Text)
	}
	return w
}
