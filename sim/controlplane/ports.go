package controlplane

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
)

const (
	loopback = "127.0.0.1"

	// Ports come from below the ranges that systems give to outgoing connections
	// and to listeners on port 0. Few others compete here, and a stopped Redis
	// finds its port still free.
	firstPort, portCount = 20000, 10000

	portAttempts = 5
)

var errPortTaken = errors.New("its port is taken")

// onFreePorts calls start with n ports that were free a moment ago, and again
// with others if it lost one to another process in between.
func onFreePorts(n int, start func(ports []int) error) (err error) {
	for range portAttempts {
		var ports []int
		if ports, err = freePorts(n); err != nil {
			return err
		}
		if err = start(ports); !errors.Is(err, errPortTaken) {
			return err
		}
	}
	return err
}

func freePorts(n int) ([]int, error) {
	var ports []int
	var lastErr error
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		if slices.Contains(ports, port) {
			continue
		}
		l, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address(port))
		if err != nil {
			lastErr = err
			continue
		}
		_ = l.Close()
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("no free port on %s: %w", loopback, lastErr)
}

func address(port int) string {
	return net.JoinHostPort(loopback, strconv.Itoa(port))
}
