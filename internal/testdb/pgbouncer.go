package testdb

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

const pgBouncerConfig = `[databases]
test = host=%s port=%d dbname=%s user=%s password=%s connect_query='SET search_path = %s'

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = plain
auth_file = %s
pool_mode = transaction
server_round_robin = 1
default_pool_size = 25
max_client_conn = 200
`

// PgBouncer returns db, which came from [Postgres], as it is reached through a PgBouncer
// in transaction mode. That listens on loopback until the test ends.
func PgBouncer(t testing.TB, db DB) DB {
	t.Helper()
	program, err := exec.LookPath("/usr/sbin/pgbouncer")
	if err != nil {
		t.Skip("there is no /usr/sbin/pgbouncer; on Debian, install the package pgbouncer")
	}
	server, err := pgconn.ParseConfig(db.DSN)
	require.NoError(t, err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	address := listener.Addr().(*net.TCPAddr)
	require.NoError(t, listener.Close())

	directory, schema := t.TempDir(), server.RuntimeParams["search_path"]
	configPath, usersPath := filepath.Join(directory, "pgbouncer.ini"), filepath.Join(directory, "users.txt")
	config := fmt.Appendf(nil, pgBouncerConfig, server.Host, server.Port, server.Database, server.User, server.Password, schema, address.Port, usersPath)
	if os.Geteuid() == 0 { // it reads both files before it changes its user
		config = append(config, "user = nobody\n"...)
	}
	require.NoError(t, os.WriteFile(configPath, config, 0o600))
	require.NoError(t, os.WriteFile(usersPath, fmt.Appendf(nil, "%q %q\n", server.User, server.Password), 0o600))

	command := exec.CommandContext(t.Context(), program, "--quiet", configPath)
	command.Stderr = t.Output()
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the end of the test's context kills it
	require.Eventually(t, func() bool {
		conn, err := net.DialTCP("tcp", nil, address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 5*time.Millisecond)

	dsn := url.URL{Scheme: "postgres", User: url.UserPassword(server.User, server.Password), Host: address.String(), Path: "test"}
	dsn.RawQuery = "sslmode=disable&application_name=" + schema
	return DB{Name: db.Name, DSN: dsn.String()}
}
