package controlplane_test

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/sim/testbed"
)

func TestRedisRestartsEmptyOnTheSamePort(t *testing.T) {
	ctx := t.Context()
	server := testbed.Redis(t)
	opts, err := redis.ParseURL(server.URL)
	require.NoError(t, err)
	client := redis.NewClient(opts)
	t.Cleanup(func() { _ = client.Close() })

	require.NoError(t, client.Set(ctx, "key", "value", 0).Err())
	require.NoError(t, client.Save(ctx).Err())
	require.NoError(t, server.Restart(ctx))
	require.ErrorIs(t, client.Get(ctx, "key").Err(), redis.Nil)

	server.Stop()
	server.Stop()
	require.Error(t, client.Ping(ctx).Err())

	require.NoError(t, server.Restart(ctx))
	require.NoError(t, client.Ping(ctx).Err())
}
