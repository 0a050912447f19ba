package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// credentials are new for each plane, so a client can never mistake another
// plane on the same port for its own.
type credentials struct {
	token string
	cert  []byte

	tokenFile, certFile, keyFile, signingKeyFile string
}

func writeCredentials(dir string) (credentials, error) {
	c := credentials{
		token:          rand.Text(),
		tokenFile:      filepath.Join(dir, "tokens.csv"),
		certFile:       filepath.Join(dir, "serving.crt"),
		keyFile:        filepath.Join(dir, "serving.key"),
		signingKeyFile: filepath.Join(dir, "service-account.key"),
	}
	key, keyPEM, err := newKey()
	if err != nil {
		return credentials{}, err
	}
	_, signingKeyPEM, err := newKey()
	if err != nil {
		return credentials{}, err
	}
	if c.cert, err = selfSign(key); err != nil {
		return credentials{}, err
	}
	for path, content := range map[string][]byte{
		c.tokenFile:      []byte(c.token + ",admin,admin,system:masters\n"),
		c.certFile:       c.cert,
		c.keyFile:        keyPEM,
		c.signingKeyFile: signingKeyPEM,
	} {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return credentials{}, err
		}
	}
	return c, nil
}

func newKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, nil, err
	}
	return key, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), nil
}

func selfSign(key *ecdsa.PrivateKey) ([]byte, error) {
	now := time.Now()
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "nodemend local control plane"},
		NotBefore:             now.Add(-time.Hour),
		NotAfter:              now.AddDate(1, 0, 0),
		IPAddresses:           []net.IP{net.ParseIP(loopback)},
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}

func (c credentials) config(host string) *rest.Config {
	return &rest.Config{Host: host, BearerToken: c.token, TLSClientConfig: rest.TLSClientConfig{CAData: c.cert}, QPS: -1}
}

func writeKubeconfig(path string, config *rest.Config) error {
	const name = "nodemend-lab"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
