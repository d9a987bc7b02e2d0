package nilhttp

import (
	"net/http"
	"slices"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/system"
)

// A shownEndpoint is an endpoint as its owner sees it.
type shownEndpoint struct {
	system.Endpoint
	Secret string `json:"secret,omitempty"`
}

func (v visit) show(e system.Endpoint) shownEndpoint {
	if v.webhooks == nil {
		return shownEndpoint{Endpoint: e}
	}
	return shownEndpoint{e, v.webhooks.Secret(e)}
}

func (v visit) addEndpoint() (any, error) {
	e, err := readBody(v, []string{"url", "grant"}, func(o jsonx.Object) system.Endpoint {
		return system.Endpoint{URL: o.Need("url").Text(), Grant: o.Get("grant").Text()}
	})
	if err != nil {
		return nil, err
	}
	if e, err = v.owner.AddEndpoint(v.ctx, e.URL, e.Grant); err != nil {
		return nil, err
	}
	return v.show(e), nil
}

// endpoint looks in the owner's own workspace, since a secret follows from the id alone.
func (v visit) endpoint() (any, error) {
	w, err := v.owner.Workspace(v.ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(w.Endpoints, func(e system.Endpoint) bool { return e.ID == v.id() })
	if i < 0 {
		return nil, web.Fail(http.StatusNotFound, "the workspace has no endpoint %s", jsonx.Quote(v.id()))
	}
	return v.show(w.Endpoints[i]), nil
}

func (v visit) redeliver() (any, error) {
	count, err := v.owner.Redeliver(v.ctx)
	return map[string]int{"count": count}, err
}
