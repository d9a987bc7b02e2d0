// Package local is an I-Lang host for the files under one folder, the root.
//
// It binds READ, LIST and STRM; WRIT, COPY, MOVE, SYNC, SAVE, CACH and DEL, each
// with an undo; RUN, in a bubblewrap sandbox; and all of package transform.
//
// No chain reaches outside the root: every file is opened through an [os.Root].
// No link is followed either, even within the root, so that a grant's resources
// mean the files that they name. A file's resource is "file/" and its path.
// RUN sees the whole root, and needs the resources "file" and "sandbox".
package local
