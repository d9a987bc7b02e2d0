package approval_test

import (
	"errors"
	"log"
	"net/http"

	"github.com/nilscript-go/nilscript/bind/approval"
	"github.com/nilscript-go/nilscript/system"
)

// These stand for the host's own engine and sessions.
var (
	engine    *system.System
	managerOf func(*http.Request) (tenant, user string, ok bool)
)

func ExampleNew() {
	page, err := approval.New(func(r *http.Request) (*system.Owner, error) {
		tenant, user, ok := managerOf(r)
		if !ok {
			return nil, errors.New("not signed in as a manager")
		}
		return engine.Owner(tenant, "dashboard:"+user), nil
	}, approval.Config{SignIn: http.RedirectHandler("/login", http.StatusSeeOther)})
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/approvals", page)
}
