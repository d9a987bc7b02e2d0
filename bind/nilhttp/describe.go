package nilhttp

import (
	"net/http"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A description is the handshake, in the shape that the standard's SDK reads.
type description struct {
	Nil    string   `json:"nil"`
	System string   `json:"system"`
	Verbs  []string `json:"verbs"`

	// Targets are the tables that an adapter opens to generic verbs. Here there are none.
	Targets struct{} `json:"targets"`

	// These are beyond the standard.
	Grant     string           `json:"grant"`
	Workspace string           `json:"workspace"`
	Refusal   *nilwire.Refusal `json:"refusal,omitzero"`
}

// describe lists the verbs that the caller's grant covers.
func (x *exchange) describe() error {
	c, err := x.caller.Catalog(x.context())
	if err != nil {
		return err
	}
	who := x.caller.Header()
	d := description{Nil: nilwire.Version, System: c.System, Grant: who.Grant, Workspace: who.Workspace, Refusal: c.Refusal}
	for _, v := range c.Verbs {
		if v.Granted {
			d.Verbs = append(d.Verbs, v.Name)
		}
	}
	return web.WriteJSON(x.w, x.r, http.StatusOK, d)
}

func (x *exchange) catalog() error {
	c, err := x.caller.Catalog(x.context())
	if err != nil {
		return err
	}
	return web.WriteJSON(x.w, x.r, http.StatusOK, c)
}
