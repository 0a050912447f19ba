package machines

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/sim/simcloud"
)

// guest is how the cloud's commands and diagnoses reach into a machine. No command is really run.
func (f *Fleet) guest(m *machine) simcloud.Guest {
	return simcloud.Guest{
		Run: func(script string) (exitCode int, output string) {
			defer f.lock()()
			now := f.options.Now()
			m.catchUp(f.cloud.Hardware(m.id), now)
			m.ailments = slices.DeleteFunc(m.ailments, func(a *ailment) bool {
				return a.cure == ByCommand && strings.Contains(script, a.script) && a.relieve(now)
			})
			f.wake(m.Name)
			return 0, "done\n"
		},
		Diagnose: func() []string {
			defer f.lock()()
			m.catchUp(f.cloud.Hardware(m.id), f.options.Now())
			if slices.ContainsFunc(m.ailments, func(a *ailment) bool { return a.gpu && a.cure >= ByHardwareRepair }) {
				return []string{"GuestOS.GPU.DeviceLost"}
			}
			return nil
		},
	}
}
