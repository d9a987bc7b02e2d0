package grant_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
)

func TestAContainedResourceMatchesNothingThatItsParentDoesNot(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	path := func(segments ...string) string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = segments[random.IntN(len(segments))]
		}
		return strings.Join(parts, "/")
	}
	holder := func() grant.Grant {
		return grant.Grant{Resources: []string{path("a", "a", "b", "*", "?", "a*", "[ab]") + []string{"", "/**"}[random.IntN(2)]}}
	}
	var matched int
	for range 5000 {
		parent, child := holder(), holder()
		if parent.Contains(&child, nil) != nil {
			continue
		}
		for range 20 {
			if target := path("a", "b", "ab", "c"); child.Touches(target) == nil {
				require.Nil(t, parent.Touches(target), "%v under %v", child.Resources, parent.Resources)
				matched++
			}
		}
	}
	require.Greater(t, matched, 100)
}
