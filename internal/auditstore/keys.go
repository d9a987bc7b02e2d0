// Package auditstore defines the store records that an audit trail keeps beside
// its log, and erases the personal data in them. Package audit and the engine
// share it.
//
// Details are stored by group. A group id is a proposal id or, for an audit
// record with no proposal, "#" and the record's index in hexadecimal.
package auditstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/store"
)

const (
	kindHead     = "audit.head"
	kindDetail   = "audit.detail"
	kindPerson   = "audit.person"
	kindDocument = "audit.text"
)

// EmptyValue is the value of an absent or erased detail, and of an index row.
const EmptyValue = "{}"

// detailPageSize is the number of detail rows in one List call.
const detailPageSize = 256

// HeadKey returns the key of the tree head, which audit.Open reads. Include it
// in store.Scope.Reads to prefetch it.
func HeadKey() store.Key { return store.Key{Kind: kindHead, ID: "head"} }

// DocumentKey returns the key of the grant or policy whose hash is version.
func DocumentKey(version string) store.Key { return store.Key{Kind: kindDocument, ID: version} }

// PersonKey returns the key of the index row that links person to a group.
func PersonKey(person, groupID string) store.Key {
	return store.Key{Kind: kindPerson, ID: digest.Of([]byte(person)) + "/" + groupID}
}

// DetailKey returns the key of the detail of the audit record at index. The keys
// of a group sort by index, so they also index a proposal's records.
func DetailKey(groupID string, index int64) store.Key {
	return store.Key{Kind: kindDetail, ID: fmt.Sprintf("%s/%016x", groupID, index)}
}

// ParseDetailIndex returns the index that was passed to [DetailKey].
func ParseDetailIndex(key store.Key) (int64, error) {
	return strconv.ParseInt(key.ID[strings.LastIndexByte(key.ID, '/')+1:], 16, 64)
}

// VisitDetailKeys calls visit with each detail key of a group, in index order.
func VisitDetailKeys(ctx context.Context, r store.Reader, groupID string, visit func(store.Key) error) error {
	for page := (store.Range{Kind: kindDetail, Prefix: groupID + "/", Limit: detailPageSize}); ; {
		rows, err := r.List(ctx, page)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if err := visit(row.Key); err != nil {
				return err
			}
			page.After = row.ID
		}
		if len(rows) < detailPageSize {
			return nil
		}
	}
}
