package auditstore

import (
	"context"
	"strings"

	"github.com/nilscript-go/nilscript/store"
)

// PersonalKinds returns the record kinds that hold personal data. Their due time
// is set by audit.Trail.KeepDetails.
func PersonalKinds() []string { return []string{kindDetail, kindPerson} }

// EraseRecord removes the personal data at key, whose kind is one of [PersonalKinds].
func EraseRecord(tx store.Tx, key store.Key) {
	if key.Kind == kindDetail {
		tx.Put(store.Record{Key: key, Value: []byte(EmptyValue)})
	} else {
		tx.Delete(key)
	}
}

// ListGroups returns, in order, the ids of up to limit groups whose details
// concern person, starting after afterGroupID.
func ListGroups(ctx context.Context, r store.Reader, person, afterGroupID string, limit int) ([]string, error) {
	prefix := PersonKey(person, "").ID
	rows, err := r.List(ctx, store.Range{Kind: kindPerson, Prefix: prefix, After: prefix + afterGroupID, Limit: limit})
	groupIDs := make([]string, len(rows))
	for i, row := range rows {
		groupIDs[i] = strings.TrimPrefix(row.ID, prefix)
	}
	return groupIDs, err
}

// EraseGroup removes every detail of a group, with its salt, and removes the
// group from person's index. Audit records, and so every proof, are unchanged.
func EraseGroup(ctx context.Context, tx store.Tx, person, groupID string) error {
	tx.Delete(PersonKey(person, groupID))
	return VisitDetailKeys(ctx, tx, groupID, func(key store.Key) error {
		EraseRecord(tx, key)
		return nil
	})
}
