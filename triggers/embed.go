// Package triggers holds the Broker and Triggers, the only statement of which
// event goes to which function. Knative and the in-process broker both read them.
package triggers

import "embed"

// FS holds the manifests.
//
//go:embed *.yaml
var FS embed.FS
