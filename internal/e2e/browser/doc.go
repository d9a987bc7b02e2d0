// Package browser tests the approval page in Chromium, which it finds on the PATH.
//
// To look at the pages, in both languages, light and dark, wide and narrow:
//
//	go test ./browser -run Phone -screenshots DIR
package browser
