package backend

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// A kind is a kind of record that has names. They are kept folded in one index,
// whole and word by word, so that no search reads a whole table.
type kind string

const (
	clientNames   kind = "client"
	productNames  kind = "product"
	categoryNames kind = "category"
	orderNames    kind = "order"
	draftNames    kind = "draft"
)

// fold is [match.Fold], cut to a length that any index takes. The profile
// compares whole names, so a cut one can only bring it a candidate too many.
func fold(text string) string { return fmt.Sprintf("%.200s", match.Fold(text)) }

// index lets a record be found by its name, and by codes such as SKUs.
func (d db) index(ctx context.Context, k kind, r match.Record, codes ...string) error {
	err := d.indexAs(ctx, k, "name", r)
	for _, code := range codes {
		if err == nil && code != "" {
			err = d.indexAs(ctx, k, "code", match.Record{ID: r.ID, Name: code, Subject: r.Subject})
		}
	}
	return err
}

func (d db) indexAs(ctx context.Context, k kind, role string, r match.Record) error {
	var query strings.Builder
	query.WriteString(`INSERT INTO shop_names (workspace, kind, id, name, subject, role, folded) VALUES ($1, $2, $3, $4, $5, $6, $7)`)
	args := []any{k, r.ID, r.Name, r.Subject, role, fold(r.Name)}
	for _, word := range words(r.Name) {
		args = append(args, word)
		fmt.Fprintf(&query, `, ($1, $2, $3, $4, $5, 'word', $%d)`, 1+len(args))
	}
	return d.exec(ctx, query.String(), args...)
}

func (d db) unindex(ctx context.Context, id string) error {
	return d.exec(ctx, `DELETE FROM shop_names WHERE workspace = $1 AND id = $2`, id)
}

func words(text string) []string {
	words := strings.Fields(match.Fold(text))
	for i, word := range words {
		words[i] = fmt.Sprintf("%.200s", word)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// names selects the names that the caller may see.
func (d db) names(ctx context.Context, k kind, where string, arg any) ([]match.Record, error) {
	return all(ctx, d, func(r *match.Record) []any { return []any{&r.ID, &r.Name, &r.Subject} },
		`SELECT id, name, subject FROM shop_names
		WHERE workspace = $1 AND kind = $2 AND ($3 = '' OR subject IN ('', $3)) AND `+where, k, d.call.Subject, arg)
}

// named searches for the one record that a hint means. Near misses are needed
// only if no whole name matches.
func (s *Shop) named(k kind) profile.Search {
	return func(ctx context.Context, call verb.Call, hint string) ([]match.Record, error) {
		whole, err := s.db(call).names(ctx, k, `role IN ('name', 'code') AND folded = $4`, fold(hint))
		if err != nil || len(whole) > 0 {
			return whole, err
		}
		return s.containing(k)(ctx, call, hint)
	}
}

// containing searches for the names that have a hint's longest word.
func (s *Shop) containing(k kind) profile.Search {
	return func(ctx context.Context, call verb.Call, hint string) ([]match.Record, error) {
		longest := slices.MaxFunc(append(words(hint), ""), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		return s.db(call).names(ctx, k, `role = 'word' AND folded = $4`, longest)
	}
}

func (s *Shop) listed(k kind) profile.List {
	return func(ctx context.Context, call verb.Call, limit int) ([]match.Record, error) {
		return s.db(call).names(ctx, k, `role = 'name' ORDER BY folded LIMIT $4`, limit)
	}
}
