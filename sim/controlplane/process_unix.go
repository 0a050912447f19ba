//go:build unix && !linux

package controlplane

import "syscall"

// childAttributes keeps Ctrl-C from the child, so that the parent can stop
// things in order. A parent that is killed leaves the child running.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
