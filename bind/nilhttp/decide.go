package nilhttp

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func (v visit) waiting() (any, error) {
	page, err := v.page()
	if err != nil {
		return nil, err
	}
	return v.owner.Waiting(v.ctx, system.Queue(v.id()), page)
}

// proposal alone gives an ETag, so that a revision always comes with its preview.
func (v visit) proposal() (any, error) {
	p, err := v.owner.Proposal(v.ctx, v.id())
	if err != nil {
		return nil, err
	}
	v.w.Header().Set("ETag", `"`+strconv.Itoa(p.Revision)+`"`)
	return p, nil
}

// decide answers with the bare body of a STATUS, or of a refusal.
func (v visit) decide() (any, error) {
	data, problem := web.ReadBody(v.r)
	if problem != nil {
		return nil, problem
	}
	d, malformed := nilwire.Decode[nilwire.Decide](data)
	if malformed != nil {
		return nil, web.Refused(http.StatusBadRequest, malformed)
	}
	if d.Revision, problem = revisionOf(v.r); problem != nil {
		return nil, problem
	}
	status, err := v.owner.Decide(v.ctx, d)
	if r := status.Refusal; r != nil && d.Revision > 0 && r.Code == nilwire.CodePreconditionFailed && r.Field == "revision" {
		return nil, web.Refused(http.StatusPreconditionFailed, r)
	}
	return status, err
}

// revisionOf reads If-Match, or returns zero if there is none. It takes a weak
// tag too, since a proxy that compresses makes ours weak. It takes no list and
// no "*": an approval is for the one revision that was seen.
func revisionOf(r *http.Request) (int, *web.Problem) {
	tags := r.Header.Values("If-Match")
	if len(tags) == 0 {
		return 0, nil
	}
	tag := strings.Join(tags, ", ")
	revision, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`))
	if err != nil || revision < 1 {
		return 0, web.Malformed("If-Match", `If-Match %s must be the proposal's ETag, such as "1"`, jsonx.Quote(tag))
	}
	return revision, nil
}

func (v visit) confirm() (any, error) {
	c, err := readBody(v, []string{"proposal", "revision", "customer"}, func(o jsonx.Object) system.Confirmation {
		return system.Confirmation{Proposal: o.Need("proposal").Text(), Revision: int(o.Get("revision").Int()), Customer: o.Need("customer").Text()}
	})
	if err != nil {
		return nil, err
	}
	return v.owner.Confirm(v.ctx, c)
}

func (v visit) settle() (any, error) {
	settlement, err := readBody(v, []string{"proposal", "call", "happened", "entity", "reason"}, func(o jsonx.Object) system.Settlement {
		e := o.Get("entity").Object().Only("type", "id", "name", "url")
		return system.Settlement{
			Proposal: o.Need("proposal").Text(),
			Call:     int(o.Get("call").Int()),
			Happened: o.Need("happened").Bool(),
			Entity:   nilwire.Entity{Type: e.Need("type").Text(), ID: e.Get("id").Text(), Name: e.Get("name").Text(), URL: e.Get("url").Text()},
			Reason:   o.Get("reason").Text(),
		}
	})
	if err != nil {
		return nil, err
	}
	return v.owner.Settle(v.ctx, settlement)
}
