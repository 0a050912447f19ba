// Package e2e tests nodemend from outside: as its own process, on a real control
// plane with a real Redis. Only the machines and the cloud are simulated.
package e2e
