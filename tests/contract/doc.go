// Package contract holds the cluster in memory and the real client to one
// suite, so that what a simulation shows is true of a real API server too.
package contract
