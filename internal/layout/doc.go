// Package layout has no code. Its tests hold the repository to its shape: which
// package may import which, and that the manual's code and links are real.
package layout
