// Package pattern is how grants and rules name verbs: one by its name, or all
// of a profile as profile.*.
package pattern

import (
	"fmt"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Match reports whether the pattern names the verb.
func Match(pattern, verb string) bool {
	if profile, ok := strings.CutSuffix(pattern, "*"); ok {
		return strings.HasSuffix(profile, ".") && strings.HasPrefix(verb, profile)
	}
	return pattern == verb
}

// Check returns an error unless the pattern is a verb or profile.*.
func Check(pattern string) error {
	name := pattern
	if profile, ok := strings.CutSuffix(pattern, ".*"); ok {
		name = profile + ".any"
	}
	if !nilwire.IsVerbName(name) {
		return fmt.Errorf("%s is neither a verb nor a profile; write one such as commerce.get_product or commerce.*", jsonx.Quote(pattern))
	}
	return nil
}
