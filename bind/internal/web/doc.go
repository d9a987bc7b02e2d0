// Package web is the HTTP plumbing that the bindings share: routes that fail
// with problem details, and bodies that are bounded in size and in time.
package web
