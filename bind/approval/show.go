package approval

import (
	"net/http"
	"slices"

	"github.com/nilscript-go/nilscript/system"
)

// No page reads more than this of any list, however long the list is.
const (
	perQueue = 10
	perPage  = 20
)

// queues are in the order of their urgency.
var queues = []system.Queue{system.Cooling, system.Unknown, system.Parked, system.Suspended, system.Uncommitted}

// show renders the view that the query names. It changes nothing.
func (v *visit) show() (*page, error) {
	id := v.query.Get("id")
	switch view := v.query.Get("view"); view {
	case "", "waiting":
		return v.waiting()
	case "queue":
		return v.queue(system.Queue(id))
	case "proposal":
		return v.proposal(id)
	case "modify":
		return v.modifyForm(id)
	case "inbox":
		return v.inbox()
	case "history":
		return v.history()
	case "agents":
		return v.agents()
	case "resume", "revoke":
		return v.confirm(view, id)
	case "resume_all":
		return show(view, "agents", nil), nil
	default:
		return problem(http.StatusNotFound, "problem.not_found"), nil
	}
}

// A listing is one page of a list.
type listing[T any] struct {
	*reader
	Items []T

	// Next links to the following page, if there is one.
	Next string
}

func (v *visit) position() system.Page {
	return system.Page{After: v.query.Get("after"), Limit: perPage}
}

func listingOf[T, U any](v *visit, list system.List[T], present func(T) U) listing[U] {
	l := listing[U]{reader: v.reader}
	for _, item := range list.Items {
		l.Items = append(l.Items, present(item))
	}
	if list.Next != "" {
		l.Next = v.with("after", list.Next)
	}
	return l
}

// A section is a page of one queue.
type section struct {
	listing[card]
	Queue string
}

func (v *visit) section(q system.Queue, at system.Page) (section, error) {
	list, err := v.owner.Waiting(v.ctx, q, at)
	s := section{listingOf(v, list, v.card), string(q)}
	if list.Next != "" {
		s.Next = v.Link("queue", "id", s.Queue, "after", list.Next)
	}
	return s, err
}

func (v *visit) waiting() (*page, error) {
	var sections []section
	for _, q := range queues {
		s, err := v.section(q, system.Page{Limit: perQueue})
		if err != nil {
			return nil, err
		}
		if len(s.Items) > 0 || s.Next != "" {
			sections = append(sections, s)
		}
	}
	return show("waiting", "waiting", sections), nil
}

func (v *visit) queue(q system.Queue) (*page, error) {
	if !slices.Contains(queues, q) {
		return nil, system.ErrNotFound
	}
	s, err := v.section(q, v.position())
	return show("waiting", "waiting", []section{s}), err
}

func (v *visit) history() (*page, error) {
	list, err := v.owner.History(v.ctx, v.position())
	return show("history", "history", listingOf(v, list, v.card)), err
}

func (v *visit) inbox() (*page, error) {
	list, err := v.owner.Inbox(v.ctx, v.position())
	return show("inbox", "inbox", listingOf(v, list, func(n system.Notice) system.Notice { return n })), err
}
