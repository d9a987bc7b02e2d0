package nilwire

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Tier grades an action by its consequence. Tiers are ordered, so max gives
// the stricter of two. The zero Tier is none, and is below them all.
type Tier uint8

// The tiers.
const (
	Low      Tier = iota + 1 // runs at once
	Medium                   // runs at once, and the owner is told
	High                     // waits for the owner's approval
	Critical                 // waits for approval, then for a cooling delay
)

var tierNames = []string{"LOW", "MEDIUM", "HIGH", "CRITICAL"}

// NeedsApproval reports whether an action of this tier waits for the owner.
func (t Tier) NeedsApproval() bool { return t >= High }

func (t Tier) String() string {
	if t < Low || t > Critical {
		return fmt.Sprintf("Tier(%d)", uint8(t))
	}
	return tierNames[t-Low]
}

// MarshalText returns the tier's name.
func (t Tier) MarshalText() ([]byte, error) {
	if t < Low || t > Critical {
		return nil, fmt.Errorf("%v is not a tier", t)
	}
	return []byte(t.String()), nil
}

// UnmarshalText reads a tier's name.
func (t *Tier) UnmarshalText(name []byte) error {
	i := slices.Index(tierNames, string(name))
	if i < 0 {
		return errors.New(jsonx.NotOneOf(string(name), tierNames))
	}
	*t = Low + Tier(i)
	return nil
}
