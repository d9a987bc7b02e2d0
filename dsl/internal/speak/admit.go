package speak

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

var runID = regexp.MustCompile(`^[A-Za-z0-9._-]{1,128}$`)

// ProgramOf returns the program that a request asks for, with an id. It is not yet admitted.
func ProgramOf(r run.Request, now time.Time) (machine.Program, error) {
	p := machine.Program{Workspace: r.Workspace, Grant: r.Grant, ID: r.ID, Plan: string(r.Plan), Input: bytes.Clone(r.Input)}
	if p.ID == "" {
		p.ID = "run_" + now.UTC().Format("20060102T150405_") + strings.ToLower(rand.Text())
	}
	if len(p.Input) == 0 {
		p.Input = json.RawMessage("{}")
	}
	switch {
	case p.Workspace == "" || p.Grant == "":
		return p, errors.New("the request needs both its Workspace and its Grant")
	case !runID.MatchString(p.ID):
		return p, fmt.Errorf("%s: %w", jsonx.Quote(p.ID), run.ErrBadID)
	}
	return p, nil
}

// Admit checks a program against its grant's catalog, and puts its plan in
// UTF-8. Its error is a *validate.RejectedError for a plan with faults, and a
// [*nilwire.Refusal] for a grant that can do nothing.
func (m *Mouth) Admit(ctx context.Context, p *machine.Program) (*dsl.Plan, error) {
	for age := freshForAdmission; ; age = 0 {
		catalog, kept, err := m.catalog(ctx, holder{p.Workspace, p.Grant}, age)
		if err != nil {
			return nil, err
		}
		if catalog.Refusal != nil {
			return nil, catalog.Refusal
		}
		catalog.Workspace = cmp.Or(catalog.Workspace, p.Workspace)
		verdict := m.plans.Check([]byte(p.Plan), p.Input, catalog)
		if verdict.Plan != nil {
			p.Plan = verdict.File
		}
		if verdict.Plan != nil || !kept { // else the grant may just have been widened
			return verdict.Plan, verdict.Err()
		}
	}
}

// Same reports whether two programs ask for the same, however they are spaced or saved.
func Same(a, b machine.Program) bool { return bytes.Equal(Identity(a), Identity(b)) }

// Identity returns bytes that two programs share only if they ask for the same.
func Identity(p machine.Program) []byte {
	plan, _ := dsl.Parse([]byte(p.Plan))
	input, _ := jsonx.Tree(p.Input) // one that is not JSON equals none that was admitted
	identity, _ := jsonx.Marshal([]any{p.Grant, string(plan.Canonical()), input})
	return identity
}

// Reading a catalog is an audited sentence, so a recent one is used again. The
// system still judges every step by the grant as it then stands.
const (
	freshForAdmission = time.Second
	freshForTypes     = time.Minute
	maxCatalogs       = 1024
)

type holder struct{ workspace, grant string }

type catalogs struct {
	mu   sync.Mutex
	kept map[holder]keptCatalog
}

type keptCatalog struct {
	nilwire.Catalog
	at time.Time
}

// catalog returns the grant's catalog: one that was kept, if that is younger than age.
func (m *Mouth) catalog(ctx context.Context, h holder, age time.Duration) (_ nilwire.Catalog, kept bool, _ error) {
	now := m.Now()
	if c, ok := m.catalogs.get(h); ok && now.Sub(c.at).Abs() < age {
		return c.Catalog, true, nil
	}
	speaker, err := m.Speakers(ctx, h.workspace, h.grant)
	if err != nil {
		return nilwire.Catalog{}, false, err
	}
	catalog, err := speaker.Catalog(ctx)
	if err == nil && catalog.Refusal == nil {
		m.catalogs.put(h, keptCatalog{catalog, now})
	}
	return catalog, false, err
}

func (c *catalogs) get(h holder) (keptCatalog, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, ok := c.kept[h]
	return kept, ok
}

func (c *catalogs) put(h holder, kept keptCatalog) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kept == nil || len(c.kept) >= maxCatalogs {
		c.kept = map[holder]keptCatalog{}
	}
	c.kept[h] = kept
}
