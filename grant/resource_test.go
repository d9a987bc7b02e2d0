package grant_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
)

func TestAGrantTouchesOnlyItsResources(t *testing.T) {
	g := roundTrip(t, grant.Grant{ID: "g", Workspace: "w", Audience: grant.Owner, Resources: []string{"file/reports/**", "file/*.csv", "mail"}})
	for target, covered := range map[string]bool{
		"file/reports": true, "file/reports/2027/a.txt": true, "file/a.csv": true, "mail": true,
		"file": false, "file/reports2/a": false, "file/old/a.csv": false, "mail/out": false,
		"file/reports/../secret": false, "/file/a.csv": false, "": false,
	} {
		assert.Equal(t, covered, g.Touches(target) == nil, target)
	}
	assert.NotNil(t, g.Touches("mail", "file"))
	assert.NotNil(t, new(grant.Grant).Touches("mail"))

	for _, pattern := range []string{"", "/abs", "a/../b", "a/**/b", "a**", "a/["} {
		g.Resources = []string{pattern}
		assert.ErrorContains(t, g.Validate(), "is not a pattern", pattern)
	}
	g.Resources = []string{"**"}
	require.NoError(t, g.Validate())
	assert.Nil(t, g.Touches("any/thing"))
}
