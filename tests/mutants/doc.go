// Package mutants shows that the simulation's checker bites. It removes one guard
// at a time, in an overlay that the compiler alone sees, and expects a broken promise.
package mutants
