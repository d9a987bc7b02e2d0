package approval

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"sync"
)

var (
	//go:embed assets/*.html
	assets embed.FS

	//go:embed assets/style.css
	style string

	//go:embed assets/countdown.js
	script string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"text":   isolate,
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
	}).ParseFS(assets, "assets/*.html"))
})

// policy lets the page use its own style and script, and post to itself. Nothing else loads.
var policy = "default-src 'none'; style-src " + hashOf(style) + "; script-src " + hashOf(script) +
	"; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func hashOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// A page is what a visit is answered with.
type page struct {
	status int

	// location, if it is set, is where to send the browser instead.
	location string

	// Name is that of the page's template and heading, and Tab the tab that it is under.
	Name, Tab string

	// Alert is the phrase that says why a request changed nothing.
	Alert string

	Content any
}

func show(name, tab string, content any) *page {
	return &page{status: http.StatusOK, Name: name, Tab: tab, Content: content}
}

func problem(status int, phrase string) *page {
	return &page{status: status, Name: "problem", Content: phrase}
}

// seeOther follows a change with a fresh look, so that reloading repeats nothing.
func seeOther(link string) *page { return &page{status: http.StatusSeeOther, location: link} }

// A frame is a page with all that surrounds it.
type frame struct {
	*page
	*reader

	Title        string
	Translations []translation

	// These are empty unless someone is signed in.
	Workspace, Actor string
	Suspended        bool
}

func (v *visit) frame(p *page) frame {
	f := frame{page: p, reader: v.reader, Title: v.Title, Translations: v.translations(), Suspended: v.workspace.Suspended}
	if v.owner != nil {
		workspace, actor := v.owner.Identity()
		f.Workspace, f.Actor = workspace, personOf(actor)
	}
	return f
}

// Tabs are the views that every page links to.
func (frame) Tabs() []string { return []string{"waiting", "inbox", "history", "agents"} }

func (v *visit) write(w http.ResponseWriter, p *page) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin") // under no-referrer, a form's Origin is null
	if p.location != "" {
		header.Set("Location", p.location) // http.Redirect would add a path that has lost its prefix
		w.WriteHeader(p.status)
		return
	}

	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, p.Name, v.frame(p)); err != nil {
		v.Logger.ErrorContext(v.ctx, "nilscript: the approval page could not be rendered", "page", p.Name, "error", err)
		http.Error(w, "The page could not be shown.", http.StatusInternalServerError)
		return
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(p.status)
	_, _ = html.WriteTo(w) // the reader has gone
}
