//go:build !race

package install_test

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A user has a new module and an empty module cache, and no way to a network.
type user struct {
	t   *testing.T
	dir string
	env []string
}

// newUser gets our modules from the origin's proxy. What the module in needs, a
// folder of the checkout, depends on is to be had from the machine's module cache.
func newUser(o origin, needs string) *user {
	t := o.t
	run(t, filepath.Join(checkout, needs), nil, "go", "mod", "download")
	downloads := filepath.Join(run(t, checkout, nil, "go", "env", "GOMODCACHE"), "cache", "download")
	u := &user{t, t.TempDir(), []string{
		"CGO_ENABLED=0", "GOWORK=off", "GOMODCACHE=" + t.TempDir(), "GOBIN=" + t.TempDir(),
		"GOPROXY=" + fileURL(o.proxy) + "," + fileURL(downloads), "GONOPROXY=none", "GOSUMDB=off",
		"GOFLAGS=" + os.Getenv("GOFLAGS") + " -modcacherw -trimpath", // so that the build cache serves wherever the source lies
	}}
	u.goTool("mod", "init", "example.com/shop")
	return u
}

// byGit has the user clone the origin in place of asking a proxy.
func (u *user) byGit(o origin) *user {
	u.env = append(u.env, "GONOPROXY="+root, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+fileURL(o.repo)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+root)
	return u
}

func (u *user) goTool(args ...string) string { return run(u.t, u.dir, u.env, "go", args...) }

// paste copies a file of the checkout into the user's module.
func (u *user) paste(from, name string) {
	write(u.t, filepath.Join(u.dir, name), read(u.t, checkout, from))
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// run returns what a command prints, which must succeed.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &stderr)
	return strings.TrimSpace(string(out))
}
