package simcloud

import "slices"

func (c *Cloud) elsewhere(p params) bool {
	return p.Has("RegionId") && p.Get("RegionId") != c.options.Region
}

// instance finds an ECS instance, in the region of the request if it has one.
func (c *Cloud) instance(p params, id string) *machine {
	if c.elsewhere(p) || c.units[id] != nil {
		return nil
	}
	return c.machines[id]
}

func (c *Cloud) describeInstances(p params) outcome {
	ids, ok := p.jsonList("InstanceIds")
	if !ok || len(ids) > 100 {
		return invalidParameter("InstanceIds")
	}
	found := []object{}
	for _, id := range ids {
		m := c.instance(p, id)
		if m == nil {
			continue
		}
		locks := []object{}
		for _, reason := range m.locks {
			locks = append(locks, object{"LockReason": reason})
		}
		item := object{
			"InstanceId": m.ID, "Status": m.shownStatus(), "GPUAmount": m.GPUs,
			"OperationLocks": object{"LockReason": locks}, "DedicatedHostAttribute": object{"DedicatedHostId": ""},
		}
		if m.LocalDisks > 0 {
			item["LocalStorageAmount"] = m.LocalDisks
		}
		found = append(found, item)
	}
	return reply(object{"Instances": object{"Instance": found}})
}

// operable refuses work on an instance that is missing, locked or in none of the statuses.
func operable(m *machine, statuses ...string) *refusal {
	switch {
	case m == nil:
		return notFound("InvalidInstanceId.NotFound", "There is no such instance.")
	case slices.Contains(m.locks, "financial"):
		return forbidden("InstanceExpiredOrInArrears", "The instance has expired or is in arrears.")
	case len(m.locks) > 0:
		return forbidden("InstanceLockedForSecurity", "The instance is locked.")
	case !slices.Contains(statuses, m.shownStatus()):
		return forbidden("IncorrectInstanceStatus", "The status of the instance does not allow this.")
	}
	return nil
}

func (c *Cloud) rebootInstance(p params) outcome {
	m := c.instance(p, p.Get("InstanceId"))
	if r := operable(m, statusRunning); r != nil {
		return refuse(r)
	}
	c.forestall(m, c.eventsOf(m, (*event).endsWithReboot), c.options.RebootTime, false)
	return reply(object{})
}

func (c *Cloud) redeployInstance(p params) outcome {
	m := c.instance(p, p.Get("InstanceId"))
	if r := operable(m, statusRunning, statusStopped); r != nil {
		return refuse(r)
	}
	events := c.eventsOf(m, (*event).allowsRedeploy)
	if len(events) == 0 {
		return refuse(forbidden("InvalidOperation.RedeployInstance", "No event of the instance allows a redeploy."))
	}
	m.status = statusRunning
	c.forestall(m, events, c.options.RepairTime, true)
	return reply(object{"TaskId": c.newID("t")})
}
