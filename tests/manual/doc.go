// Package manual holds the README and the docs to what the product does, and
// `nodemend rehearse` to what happens on a real control plane.
package manual
