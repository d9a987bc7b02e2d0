// Package authz decides whether a grant may act. Its functions take a [Snapshot]
// and return a decision; they write nothing.
package authz

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/system/internal/registry"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A Snapshot is a grant chain in its workspace, at one instant.
type Snapshot struct {
	Verbs       *registry.Registry
	WorkspaceID string
	Workspace   *records.Workspace
	Entitlement *Entitlement // nil unless the deployment has entitlements
	Now         time.Time    // in the workspace's zone

	// Chain is the grant, and then its ancestors from its parent up. It is empty if
	// the grant does not exist.
	Chain []*records.Grant
}

// Grant returns the terms of the first grant in the chain.
func (s *Snapshot) Grant() *grant.Grant { return &s.Chain[0].Terms }

// Policy returns the policy in force.
func (s *Snapshot) Policy() *tier.Policy { return &s.Workspace.Effective.Policy }

// RootGrantID identifies the tree of grants.
func (s *Snapshot) RootGrantID() string { return s.Chain[len(s.Chain)-1].Terms.ID }

// HasSameRecords reports whether the workspace and the grant are unchanged since other.
// A verb's callback that ran under other is then still valid.
func (s *Snapshot) HasSameRecords(other *Snapshot) bool {
	return bytes.Equal(s.Workspace.Encoded, other.Workspace.Encoded) && bytes.Equal(s.Chain[0].Encoded, other.Chain[0].Encoded)
}

// IsSuspended reports whether the workspace or any grant in the chain is suspended.
func (s *Snapshot) IsSuspended() bool {
	return s.Workspace.Suspended || slices.ContainsFunc(s.Chain, func(g *records.Grant) bool { return g.Suspended })
}

// IsRevoked reports whether any grant in the chain is revoked.
func (s *Snapshot) IsRevoked() bool {
	return slices.ContainsFunc(s.Chain, func(g *records.Grant) bool { return g.Terms.Revoked })
}

// ListAncestorIDs returns the ids of Chain[1:].
func (s *Snapshot) ListAncestorIDs() (ids []string) {
	for _, g := range s.Chain[1:] {
		ids = append(ids, g.Terms.ID)
	}
	return ids
}

// ListPrincipals returns the principals and subjects of the chain, whom an independent quorum excludes.
func (s *Snapshot) ListPrincipals() (ids []string) {
	for _, g := range s.Chain {
		if g.Terms.Principal != "" || g.Terms.Subject != "" {
			ids = append(ids, g.Terms.Principal, g.Terms.Subject)
		}
	}
	return proposal.MergeIDs(ids)
}

// ListVersions returns the chain as an audit record names it.
func (s *Snapshot) ListVersions() (versions []audit.GrantVersion) {
	for _, g := range s.Chain {
		versions = append(versions, audit.GrantVersion{ID: g.Terms.ID, Version: g.Version})
	}
	return versions
}

// NewCall returns the Call for a callback outside a transaction.
func (s *Snapshot) NewCall(key, trace string, pool store.Conn) verb.Call {
	g := s.Grant()
	return verb.Call{
		Workspace: s.WorkspaceID, Grant: g.ID, Audience: g.Audience, Subject: g.Subject, Resources: slices.Clone(g.Resources),
		Key: key, Trace: trace, Now: s.Now, DB: pool, AfterCommit: func(func(context.Context)) {},
	}
}
