package group

import (
	"cmp"
	"slices"
)

// maxMembers bounds a group, and so the work that one failing member can undo.
const maxMembers = 128

// A queue is served in rounds. A workspace has one member in each round, so a new
// update waits for one update of a busy workspace, not for its whole backlog.
// Committer.mu guards it.
type queue struct {
	partition Partition
	round     uint64    // the latest that has been served
	members   []*member // ordered by round
}

// push adds m to the first round that lacks its workspace. An urgent member is in
// round 0, ahead of all others.
func (q *queue) push(m *member) {
	if !m.Urgent {
		m.round = q.round + 1
		for _, earlier := range slices.Backward(q.members) {
			if earlier.Workspace == m.Workspace {
				m.round = max(m.round, earlier.round+1)
				break
			}
		}
	}
	index, _ := slices.BinarySearchFunc(q.members, m.round+1, func(other *member, round uint64) int {
		return cmp.Compare(other.round, round)
	})
	q.members = slices.Insert(q.members, index, m)
}

// countShareable returns how many members at the head may share a group, up to limit.
func (q *queue) countShareable(limit int) (count int) {
	for count < min(limit, len(q.members)) && !q.members[count].isExclusive() {
		count++
	}
	return count
}

// pop removes and returns the first count members.
func (q *queue) pop(count int) []*member {
	members := slices.Clone(q.members[:count])
	clear(q.members[:count])
	q.members, q.round = q.members[count:], max(q.round, members[0].round)
	return members
}

// restoreMembers returns popped members to their rounds.
func (q *queue) restoreMembers(members []*member) {
	q.members = slices.Concat(members, q.members)
	slices.SortStableFunc(q.members, func(a, b *member) int { return cmp.Compare(a.round, b.round) })
}

func (q *queue) remove(m *member) {
	if index := slices.Index(q.members, m); index >= 0 {
		q.members = slices.Delete(q.members, index, index+1)
	}
}

// failMembers removes the members that match, and completes them with err.
func (q *queue) failMembers(err error, match func(*member) bool) {
	q.members = slices.DeleteFunc(q.members, func(m *member) bool {
		if !match(m) {
			return false
		}
		m.setResult(err)
		return true
	})
}

func matchAll(*member) bool { return true }
