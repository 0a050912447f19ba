package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/sim/servers"
)

// RedisCluster is one redis-server that owns every slot. Like a larger cluster,
// it refuses a command or a script whose keys lie in different slots.
type RedisCluster struct {
	// Address is 127.0.0.1:PORT.
	Address string

	process *process
}

// StartRedisCluster needs Redis 7 or later, and keeps its files in dir. ctx bounds only the start.
func StartRedisCluster(ctx context.Context, dir string) (*RedisCluster, error) {
	programs, err := servers.Ensure(ctx, nil, servers.Redis)
	if err != nil {
		return nil, err
	}
	c := &RedisCluster{}
	err = onFreePorts(2, func(ports []int) (err error) {
		c.Address = address(ports[0])
		c.process, err = spawn(programs[servers.Redis], []string{
			"--bind", loopback, "--port", strconv.Itoa(ports[0]), "--dir", dir, "--save", "",
			"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(ports[1]), "--cluster-announce-ip", loopback,
		}, filepath.Join(dir, string(servers.Redis)+".log"))
		if err != nil {
			return err
		}
		return c.process.await(ctx, c.claimSlots)
	})
	if err != nil {
		return nil, fmt.Errorf("starting a Redis Cluster: %w", err)
	}
	return c, nil
}

// Stop kills the server. It may be called more than once.
func (c *RedisCluster) Stop() { c.process.kill() }

// claimSlots is a probe. Claiming them a second time is refused, and harmless.
func (c *RedisCluster) claimSlots(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, "CLUSTER ADDSLOTSRANGE 0 16383\r\nCLUSTER INFO\r\nQUIT\r\n"); err != nil {
		return err
	}
	answer, err := io.ReadAll(conn)
	if !strings.Contains(string(answer), "cluster_state:ok") {
		return errors.Join(errors.New("the cluster is not up"), err)
	}
	return nil
}
