package controlplane

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/nodemend/nodemend/sim/servers"
)

// Alertmanager is one Alertmanager, with no peers.
type Alertmanager struct {
	// URL is http://127.0.0.1:PORT.
	URL string

	process *process
}

// StartAlertmanager runs Alertmanager, fetching it if need be, with its
// configuration, data and log in dir. ctx bounds only the start.
func StartAlertmanager(ctx context.Context, dir, config string) (*Alertmanager, error) {
	programs, err := servers.Ensure(ctx, nil, servers.Alertmanager)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "alertmanager.yaml")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		return nil, err
	}
	a := &Alertmanager{}
	err = onFreePorts(1, func(ports []int) (err error) {
		a.URL = "http://" + address(ports[0])
		a.process, err = spawn(programs[servers.Alertmanager], []string{
			"--config.file=" + file, "--storage.path=" + filepath.Join(dir, "data"),
			"--web.listen-address=" + address(ports[0]), "--web.external-url=" + a.URL, "--cluster.listen-address=",
		}, filepath.Join(dir, string(servers.Alertmanager)+".log"))
		if err != nil {
			return err
		}
		return a.process.await(ctx, func(ctx context.Context) error {
			_, err := request(ctx, http.DefaultClient, http.MethodGet, a.URL+"/api/v2/status", "")
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("starting Alertmanager: %w", err)
	}
	return a, nil
}

// Stop kills the server. It may be called more than once.
func (a *Alertmanager) Stop() { a.process.kill() }
