package controlplane

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodemend/nodemend/sim/servers"
)

// Taint eviction is left out so that a pod leaves a node only if someone evicts it.
const controllers = "disruption,nodelifecycle,deployment,replicaset,statefulset,daemonset,job,taint-eviction-controller,garbagecollector,podgc,namespace,serviceaccount-token"

func (p *Plane) startEtcd(ctx context.Context) (url string, err error) {
	// The name tells our etcd from one that won the race for the port.
	name := rand.Text()
	err = onFreePorts(2, func(ports []int) error {
		url = "http://" + address(ports[0])
		peerURL := "http://" + address(ports[1])
		return p.run(ctx, servers.Etcd, []string{
			"--name=" + name,
			"--data-dir=" + filepath.Join(p.scratch, "etcd-"+strconv.Itoa(ports[1])),
			"--listen-client-urls=" + url,
			"--advertise-client-urls=" + url,
			"--listen-peer-urls=" + peerURL,
			"--initial-advertise-peer-urls=" + peerURL,
			"--initial-cluster=" + name + "=" + peerURL,
			// A lone member waits out an election before it serves.
			"--heartbeat-interval=20",
			"--election-timeout=200",
		}, func(ctx context.Context) error {
			members, err := request(ctx, http.DefaultClient, http.MethodPost, url+"/v3/cluster/member/list", "{}")
			if err == nil && !bytes.Contains(members, []byte(name)) {
				return errors.New("another etcd answers on its port")
			}
			return err
		})
	})
	return url, err
}

func (p *Plane) startAPIServer(ctx context.Context, creds credentials, etcdURL string) error {
	return onFreePorts(1, func(ports []int) (err error) {
		p.Config = creds.config("https://" + address(ports[0]))
		if p.client, err = rest.HTTPClientFor(p.Config); err != nil {
			return err
		}
		return p.run(ctx, servers.APIServer, append(servingFlags(creds, ports[0]),
			"--etcd-servers="+etcdURL,
			"--advertise-address="+loopback,
			"--endpoint-reconciler-type=none", // it refuses a loopback address
			"--token-auth-file="+creds.tokenFile,
			"--authorization-mode=RBAC",
			"--service-account-issuer="+p.Config.Host,
			"--service-account-key-file="+creds.signingKeyFile,
			"--service-account-signing-key-file="+creds.signingKeyFile,
			"--service-cluster-ip-range=127.1.0.0/24",
			"--disable-admission-plugins=ServiceAccount", // nothing here makes default accounts
			"--allow-privileged=true",                    // as node agents' DaemonSets are
		), p.allAnswer(p.Config.Host+"/readyz",
			p.Config.Host+"/api/v1/namespaces/default", p.Config.Host+"/api/v1/namespaces/kube-system"))
	})
}

func (p *Plane) startScheduler(ctx context.Context, creds credentials) error {
	return onFreePorts(1, func(ports []int) error {
		args := append(servingFlags(creds, ports[0]), p.clientFlags()...)
		return p.run(ctx, servers.Scheduler, args, p.allAnswer("https://"+address(ports[0])+"/readyz"))
	})
}

func (p *Plane) spawnControllers(creds credentials, nodeGrace time.Duration) (*process, error) {
	return p.spawn(servers.ControllerManager, append(p.clientFlags(),
		"--secure-port=0",
		"--bind-address="+loopback,
		"--controllers="+controllers,
		"--service-account-private-key-file="+creds.signingKeyFile,
		"--node-monitor-period="+min(time.Second, nodeGrace/5).String(),
		"--node-monitor-grace-period="+nodeGrace.String(),
		"--node-startup-grace-period="+nodeGrace.String(),
	))
}

func servingFlags(creds credentials, port int) []string {
	return []string{
		"--bind-address=" + loopback,
		"--secure-port=" + strconv.Itoa(port),
		"--tls-cert-file=" + creds.certFile,
		"--tls-private-key-file=" + creds.keyFile,
	}
}

func (p *Plane) clientFlags() []string {
	// At the default 20 to 50 requests a second, a simulated fleet would wait on these.
	return []string{"--kubeconfig=" + p.Kubeconfig, "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=2000"}
}

func (p *Plane) spawn(program servers.Program, args []string) (*process, error) {
	proc, err := spawn(p.programs[program], args, filepath.Join(p.dir, string(program)+".log"))
	if err != nil {
		return nil, err
	}
	p.processes = append(p.processes, proc)
	return proc, nil
}

func (p *Plane) run(ctx context.Context, program servers.Program, args []string, ready probe) error {
	proc, err := p.spawn(program, args)
	if err != nil {
		return err
	}
	return proc.await(ctx, ready)
}
