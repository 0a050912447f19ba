package controlplane

import "syscall"

// childAttributes keeps Ctrl-C from the child, so that the parent can stop
// things in order, and has the kernel kill the child if the parent dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
