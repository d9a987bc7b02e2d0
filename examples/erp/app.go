package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"

	"github.com/ncruces/go-sqlite3/driver"
)

//go:embed schema.sql
var schema string

// An app is the existing application. Nothing in this file knows of agents.
type app struct {
	db  *sql.DB
	mux *http.ServeMux
}

type company struct{ ID, Currency, Locale, TimeZone string }

var companies = []company{{"gulf", "KWD", "ar", "Asia/Kuwait"}, {"tokyo", "JPY", "en", "Asia/Tokyo"}}

func openDB(path string) (*sql.DB, error) {
	const settings = "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)"
	return driver.Open((&url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: settings}).String())
}

func newApp(ctx context.Context, db *sql.DB) (*app, error) {
	a := &app{db: db, mux: http.NewServeMux()}
	a.mux.HandleFunc("GET /login/{token}", a.logIn)
	_, err := db.ExecContext(ctx, schema)
	return a, err
}

// addCompany gives a new company its sample records, and two users.
func (a *app) addCompany(ctx context.Context, c company) error {
	_, err := a.db.ExecContext(ctx, `INSERT INTO companies VALUES (?, ?, ?, ?)`, c.ID, c.Currency, c.Locale, c.TimeZone)
	for _, insert := range []string{
		`INSERT INTO users VALUES (?1 || '.manager', ?1, 'manager'), (?1 || '.clerk', ?1, 'clerk')`,
		`INSERT INTO parties VALUES (?1, 'P-1', 'Harbour Foods'), (?1, 'P-2', 'Harbour Marine'), (?1, 'P-3', 'مطابع النور')`,
		`INSERT INTO items VALUES (?1, 'I-1', 'Pallet', 12500), (?1, 'I-2', 'Crate', 4125)`,
	} {
		if err == nil {
			_, err = a.db.ExecContext(ctx, insert, c.ID)
		}
	}
	return err
}

// loginPath returns the link that signs a user in, as the application would mail it.
func (a *app) loginPath(ctx context.Context, user string) (string, error) {
	token := rand.Text()
	_, err := a.db.ExecContext(ctx, `INSERT INTO sessions VALUES (?, ?)`, token, user)
	return "/login/" + token, err
}

func (a *app) logIn(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: "session", Value: r.PathValue("token"), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, "/approvals", http.StatusSeeOther)
}

type user struct{ ID, Company, Role string }

func (a *app) userOf(r *http.Request) (u user, err error) {
	cookie, err := r.Cookie("session")
	if err != nil {
		return u, errors.New("not signed in")
	}
	err = a.db.QueryRowContext(r.Context(), `SELECT id, company, role FROM users JOIN sessions ON user = id WHERE token = ?`, cookie.Value).
		Scan(&u.ID, &u.Company, &u.Role)
	return u, err
}
