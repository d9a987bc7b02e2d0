package main

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDelayProxy_DelaysAndPreservesBytes(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	proxy, err := startDelayProxy(t.Context(), "tcp", listener.Addr().String(), time.Millisecond)
	require.NoError(t, err)
	defer func() { require.NoError(t, proxy.close()) }()
	client, err := net.Dial("tcp", proxy.listener.Addr().String())
	require.NoError(t, err)
	server, err := listener.Accept()
	require.NoError(t, err)
	defer server.Close()

	_, err = server.Write([]byte("r"))
	require.NoError(t, err)
	response := make([]byte, 1)
	_, err = io.ReadFull(client, response)
	require.NoError(t, err)
	require.Equal(t, "r", string(response))

	startTime := time.Now()
	chunks := [][]byte{[]byte("first"), []byte("second"), []byte("third")}
	for _, chunk := range chunks {
		_, err = client.Write(chunk)
		require.NoError(t, err)
	}
	require.NoError(t, client.Close())
	received, err := io.ReadAll(server)
	require.NoError(t, err)
	require.Equal(t, bytes.Join(chunks, nil), received)
	require.GreaterOrEqual(t, time.Since(startTime), time.Millisecond)
}
