package simcloud

import "slices"

// instance finds an ECS instance, in the region of the request if it has one.
func (c *Cloud) instance(p params, id string) *machine {
	if region := p.Get("RegionId"); region != "" && region != c.options.Region {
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
	c.operate(m, c.options.RebootTime, false)
	return reply(object{})
}
