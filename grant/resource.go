package grant

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const anyDepth = "**"

// Touches returns a refusal unless the grant's resources cover every target.
// A target that is not a clean relative path, such as one with "..", matches nothing.
func (g *Grant) Touches(targets ...string) *nilwire.Refusal {
	for _, target := range targets {
		covers := func(pattern string) bool { return matchResource(pattern, target) }
		if !fs.ValidPath(target) || !slices.ContainsFunc(g.Resources, covers) {
			return nilwire.Refuse(nilwire.CodePolicyDenied, "grant %q does not cover the resource %s", g.ID, jsonx.Quote(target))
		}
	}
	return nil
}

func matchResource(pattern, target string) bool {
	if pattern == anyDepth {
		return true
	}
	if folder, deep := strings.CutSuffix(pattern, "/"+anyDepth); deep {
		segments := strings.Split(target, "/")
		pattern, target = folder, strings.Join(segments[:min(len(segments), 1+strings.Count(folder, "/"))], "/")
	}
	matched, _ := path.Match(pattern, target) // a bad pattern matches nothing
	return matched
}

func checkResource(pattern string) error {
	folder := strings.TrimSuffix("/"+pattern, "/"+anyDepth)
	if _, err := path.Match(pattern, ""); err != nil || !fs.ValidPath(pattern) || strings.Contains(folder, anyDepth) {
		return fmt.Errorf("resource %s is not a pattern; write one such as file/notes.txt, file/*.csv or file/reports/**", jsonx.Quote(pattern))
	}
	return nil
}
