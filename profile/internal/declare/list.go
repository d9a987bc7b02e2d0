package declare

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// Matching returns the first reachable records that have all the hint's words,
// each once and by name, and whether there are more. A blank hint matches all.
func Matching(ctx context.Context, call verb.Call, list profile.List, search profile.Search, hint string) (refs []profile.Ref, more bool, err error) {
	var records []match.Record
	if hint = strings.TrimSpace(hint); hint == "" {
		records, err = list(ctx, call, profile.MaxListed+1)
	} else {
		records, err = search(ctx, call, hint)
	}
	if err != nil {
		return nil, false, err
	}
	records = match.Filter(call, hint, records)
	slices.SortFunc(records, func(a, b match.Record) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
	})
	for _, r := range records {
		switch {
		case slices.ContainsFunc(refs, func(ref profile.Ref) bool { return ref.ID == r.ID }):
		case len(refs) == profile.MaxListed:
			return refs, true, nil
		default:
			refs = append(refs, profile.Ref{ID: r.ID, Name: r.Name})
		}
	}
	return refs, false, nil
}
