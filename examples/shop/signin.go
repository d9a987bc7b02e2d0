package main

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/nilscript-go/nilscript/system"
)

// A door lets in the owner of one workspace. It stands for the sign-in that a
// real host already has. Its secrets are new at each start, and are never stored.
type door struct {
	system    *system.System
	workspace string

	// token is for programs, as a bearer token, and session for a browser.
	token, session string

	// ticket is in the link that is printed for a person. It works once, so a
	// log that has kept the link lets nobody in afterwards.
	ticket string
	used   atomic.Bool

	// cookie is the cookie's name. It differs by port, since cookies do not.
	cookie string
}

func newDoor(sys *system.System, workspace, port string) *door {
	return &door{
		system: sys, workspace: workspace, cookie: "shop_owner_" + port,
		token: "shop_owner_" + rand.Text(), session: rand.Text(), ticket: rand.Text(),
	}
}

// link is the path by which a person signs in.
func (d *door) link() string { return "/sign-in?token=" + d.ticket }

// signIn trades the ticket, or the token, for a cookie.
func (d *door) signIn(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer")
	given := r.URL.Query().Get("token")
	if _, err := d.owner(r); err != nil {
		admitted := same(given, d.token) || same(given, d.ticket) && !d.used.Swap(true)
		if !admitted {
			http.Error(w, "This link has been used, or is from an earlier start. Put the shop's owner_token after token= instead.", http.StatusUnauthorized)
			return
		}
	}
	http.SetCookie(w, &http.Cookie{Name: d.cookie, Value: d.session, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// owner authenticates a request, and names its channel for the audit trail.
func (d *door) owner(r *http.Request) (*system.Owner, error) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && same(token, d.token) {
		return d.system.Owner(d.workspace, "shop:api"), nil
	}
	if cookie, err := r.Cookie(d.cookie); err == nil && same(cookie.Value, d.session) {
		return d.system.Owner(d.workspace, "shop:page"), nil
	}
	return nil, errors.New("not the owner")
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
