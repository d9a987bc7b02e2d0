package grant_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func code(r *nilwire.Refusal) nilwire.Code {
	if r == nil {
		return ""
	}
	return r.Code
}

func TestWhatAGrantDoesNotListIsDenied(t *testing.T) {
	g := grant.Grant{Audience: grant.ThirdParty, Scopes: []string{"shop.*", "files.wipe", "mail.send"}}
	for _, c := range []struct {
		verb grant.Verb
		want nilwire.Code
	}{
		{grant.Verb{Name: "shop.sell"}, ""},
		{grant.Verb{Name: "shopping.sell"}, nilwire.CodePolicyDenied},
		{grant.Verb{Name: "mail.send_all"}, nilwire.CodePolicyDenied},
		{grant.Verb{Name: "shop.wipe", Destructive: true}, nilwire.CodePolicyDenied},
		{grant.Verb{Name: "files.wipe", Destructive: true}, ""},
		{grant.Verb{Name: "shop.sell", ExplicitRequest: true}, nilwire.CodePolicyDenied},
		{grant.Verb{Name: "shop.sell", Audiences: []grant.Audience{grant.Owner}}, nilwire.CodeScopeDenied},
	} {
		assert.Equal(t, c.want, code(g.Allows(c.verb, false)), "%+v", c.verb)
	}
	asked := grant.Verb{Name: "shop.sell", ExplicitRequest: true}
	assert.Nil(t, g.Allows(asked, true))
	assert.False(t, (&grant.Grant{Scopes: []string{"*"}}).Covers(asked), "even in a grant that was never validated")

	g.Attended, g.Audience = true, grant.Customer
	assert.Equal(t, nilwire.CodeScopeDenied, code(g.Allows(asked, false)))
	asked.Audiences = []grant.Audience{grant.Customer}
	assert.Nil(t, g.Allows(asked, false))
}

func TestAGrantEndsAtItsExpiryOrItsRevocation(t *testing.T) {
	g := grant.Grant{ExpiresAt: noon}
	assert.Nil(t, g.Live(noon.Add(-time.Nanosecond)))
	assert.Equal(t, nilwire.CodeExpired, code(g.Live(noon)))
	g.Revoked = true
	assert.Equal(t, nilwire.CodeSuspended, code(g.Live(noon)))
}

func TestASubjectBoundsWhoseRecordsAreReached(t *testing.T) {
	reach := func(g grant.Grant) []bool { return []bool{g.Reaches(""), g.Reaches("c_1"), g.Reaches("c_2")} }
	assert.Equal(t, []bool{true, true, true}, reach(grant.Grant{Audience: grant.Automation}))
	assert.Equal(t, []bool{true, true, false}, reach(grant.Grant{Audience: grant.Automation, Subject: "c_1"}))
	assert.Equal(t, []bool{true, true, false}, reach(grant.Grant{Audience: grant.Customer, Subject: "c_1"}))
	assert.Equal(t, []bool{true, false, false}, reach(grant.Grant{Audience: grant.Customer}))
}
