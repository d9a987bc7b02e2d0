//go:build unix

package crash

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/verb"
)

func TestStandby_HasEveryAcknowledgedEffect(t *testing.T) {
	primary := startCluster(t)
	standby := primary.startSynchronousStandby()
	var stopStandby func()
	verbs := []verb.Verb{pay(booked, verb.InTx(func(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
		if stopStandby != nil {
			stopStandby()
		}
		_, err := call.DB.ExecContext(ctx, `INSERT INTO bookings (purchase) VALUES ($1)`, p.Purchase)
		return verb.Outcome{}, err
	}))}
	clock := systemtest.NewClock()
	startEngine := func(c *cluster) (*systemtest.Engine, *postgres.Store) {
		s, err := postgres.Open(t.Context(), c.url, postgres.Config{Timeout: 2 * time.Second})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, s.Close()) })
		_, err = s.DB().ExecContext(t.Context(), createBookings)
		require.NoError(t, err)
		return systemtest.NewAt(t, system.Config{Store: s, Verbs: verbs}, clock), s
	}

	e, _ := startEngine(primary)
	speaker := e.Grant(grant.Grant{Scopes: []string{"pay.*"}, Budgets: []grant.Budget{grant.Money(riyals(100), grant.Day)}})
	require.Equal(t, nilwire.StateExecuted, e.Do(speaker, booked, payment{"replicated", riyals(1)}).State)
	id := e.Propose(speaker, booked, payment{"unreplicated", riyals(1)}).ID
	stopStandby = func() { standby.control("stop", "--mode", "immediate") }
	status, err := speaker.Commit(t.Context(), nilwire.Commit{Proposal: id, Key: id})
	require.Error(t, err, "the commit returned %s without the standby", status.State)

	stopStandby = nil
	primary.control("stop", "--mode", "immediate")
	require.NoError(t, e.Close(t.Context()))
	standby.control("restart", "--log", filepath.Join(standby.data, "server.log"))
	standby.control("promote")
	e, s := startEngine(standby)
	e.Advance(time.Minute)
	assert.Equal(t, nilwire.StateExecuted, e.State(id))
	var purchases string
	require.NoError(t, s.DB().QueryRowContext(t.Context(), `SELECT string_agg(purchase, ' ' ORDER BY purchase) FROM bookings`).Scan(&purchases))
	assert.Equal(t, "replicated unreplicated", purchases)
}

// startSynchronousStandby starts a copy of c, for which c's commits then wait.
func (c *cluster) startSynchronousStandby() *cluster {
	t := c.t
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	require.NoError(t, listener.Close())
	address, err := url.Parse(c.url)
	require.NoError(t, err)
	address.Host = net.JoinHostPort(address.Hostname(), port)
	standby := &cluster{t: t, url: address.String(), data: c.data + "-standby", pgCtl: c.pgCtl}

	c.control("stop")
	c.run("cp", "-a", c.data, standby.data)
	c.appendLine("pg_hba.conf", "host replication all 127.0.0.1/32 scram-sha-256")
	c.appendLine("postgresql.auto.conf", "synchronous_standby_names = '*'")
	standby.appendLine("postgresql.auto.conf", fmt.Sprintf("primary_conninfo = '%s'", c.url))
	standby.appendLine("standby.signal", "")
	c.control("restart", "--log", filepath.Join(c.data, "server.log"))
	standby.control("start", "--log", filepath.Join(standby.data, "server.log"), "--options", "-h 127.0.0.1 -k '' -N 300 -p "+port)
	t.Cleanup(func() {
		if _, err := os.Stat(filepath.Join(standby.data, "postmaster.pid")); err == nil {
			standby.control("stop", "--mode", "immediate")
		}
	})
	return standby
}

// appendLine adds a line to a file in the cluster's data directory.
func (c *cluster) appendLine(name, line string) {
	file, err := os.OpenFile(filepath.Join(c.data, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(c.t, err)
	_, err = fmt.Fprintln(file, line)
	require.NoError(c.t, err)
	require.NoError(c.t, file.Close())
}
