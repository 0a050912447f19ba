package controlplane

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALostPortIsTriedAgainWithAnother(t *testing.T) {
	if _, err := os.Stat("/bin/sh"); err != nil {
		t.Skip("the stand-in server is a shell script")
	}
	var tried []int
	err := onFreePorts(1, func(ports []int) error {
		if tried = append(tried, ports[0]); len(tried) > 1 {
			return nil
		}
		rival, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address(ports[0]))
		require.NoError(t, err)
		t.Cleanup(func() { _ = rival.Close() })
		script := "echo 'listen tcp :" + strconv.Itoa(ports[0]) + ": bind: address already in use'; exit 1"
		server, err := spawn("/bin/sh", []string{"-c", script}, filepath.Join(t.TempDir(), "log"))
		require.NoError(t, err)
		return server.await(t.Context(), func(context.Context) error { return errors.New("not yet") })
	})
	require.NoError(t, err)
	require.Len(t, tried, 2)
	assert.NotEqual(t, tried[0], tried[1])
}

func TestOtherFailuresAreNotTriedAgain(t *testing.T) {
	calls := 0
	err := onFreePorts(1, func([]int) error { calls++; return assert.AnError })
	assert.ErrorIs(t, err, assert.AnError)
	assert.Equal(t, 1, calls)
}
