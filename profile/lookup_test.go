package profile_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// contacts is a careless backend: its search returns everyone, with no subject.
func contacts(names map[string]string) profile.Lookup[profile.Contact] {
	return profile.Lookup[profile.Contact]{
		ByID: func(_ context.Context, _ verb.Call, id string) (profile.Contact, error) {
			if names[id] == "" {
				return profile.Contact{}, verb.ErrNotFound
			}
			return profile.Contact{Ref: profile.Ref{ID: id, Name: names[id]}}, nil
		},
		Search: func(context.Context, verb.Call, string) (all []match.Record, _ error) {
			for id, name := range names {
				all = append(all, match.Record{ID: id, Name: name})
			}
			return all, nil
		},
	}
}

func TestAnExactIDWinsOverAName(t *testing.T) {
	lookup := contacts(map[string]string{"c1": "Acme", "c2": "c1"})
	for hint, want := range map[string]string{"c1": "c1", "ACME": "c1", "c2": "c2"} {
		found, err := lookup.Find(t.Context(), verb.Call{}, "party_id", hint)
		require.NoError(t, err)
		assert.Equal(t, want, found.ID)
	}
}

func TestAStrangersRecordIsRefusedJustAsAMissingOneIs(t *testing.T) {
	call := verb.Call{Audience: grant.Customer, Subject: "c9"}
	for _, hint := range []string{"c1", "Acme"} {
		found, stranger := contacts(map[string]string{"c1": "Acme"}).Find(t.Context(), call, "party_id", hint)
		_, missing := contacts(nil).Find(t.Context(), call, "party_id", hint)
		assert.Zero(t, found)
		assert.ErrorContains(t, stranger, string(nilwire.CodeUnresolved))
		assert.Equal(t, missing, stranger)
	}
}

func TestABackendsFailureIsNotTakenForAMissingRecord(t *testing.T) {
	down := errors.New("down")
	lookup := contacts(nil)
	lookup.Search = func(context.Context, verb.Call, string) ([]match.Record, error) { return nil, down }
	_, err := lookup.Find(t.Context(), verb.Call{}, "party_id", "Acme")
	assert.ErrorIs(t, err, down)
}

func BenchmarkFindByName(b *testing.B) {
	lookup := contacts(map[string]string{"c1": "Acme Trading", "c2": "Acme Foods", "c3": "أحمد"})
	for b.Loop() {
		_, _ = lookup.Find(b.Context(), verb.Call{}, "party_id", "acme foods")
	}
}
