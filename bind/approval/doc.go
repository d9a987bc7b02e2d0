// Package approval is the page on which an owner decides what agents may do.
//
// [New] returns it as an [net/http.Handler], behind the host's own sign-in. It
// shows what waits, with each preview exactly as it was stored, and lets the
// owner approve, reject, modify, abort, settle, suspend and revoke. It also shows
// the inbox, the budgets and the history.
//
// The page is rendered on the server, in English or Arabic, and fetches nothing.
// Its links are only query strings, so it works at whatever path it is mounted.
//
// An approval names the revision that the page showed, and changes nothing if
// the proposal has moved on. Another site can neither submit the page's forms
// nor frame it, and no text from an agent, a record or a person becomes markup.
package approval
