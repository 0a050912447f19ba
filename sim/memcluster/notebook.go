package memcluster

import (
	"context"
	"maps"
	"sync"
)

// Notebook stands in for kube.Notebook. The zero value works.
type Notebook struct {
	mu    sync.Mutex
	texts map[string]string
}

// Read returns all the texts, by key.
func (n *Notebook) Read(context.Context) (map[string]string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.texts), nil
}

// Write sets one text.
func (n *Notebook) Write(_ context.Context, key, text string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.texts == nil {
		n.texts = map[string]string{}
	}
	n.texts[key] = text
	return nil
}
