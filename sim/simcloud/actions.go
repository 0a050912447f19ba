package simcloud

const (
	ecsVersion     = "2014-05-26"
	lingjunVersion = "2022-12-15"
)

// action is one API call. Its functions run with the lock held.
type action struct {
	run      func(*Cloud, params) outcome
	required []string
	mutating bool
	target   func(*Cloud, params) string
}

// actions is keyed by API version first, since products share names.
var actions = map[string]map[string]action{
	ecsVersion: {
		"DescribeInstances": {run: (*Cloud).describeInstances, required: []string{"RegionId"}, target: named("InstanceIds")},
		"RebootInstance":    {run: (*Cloud).rebootInstance, required: []string{"InstanceId"}, mutating: true, target: named("InstanceId")},
	},
}

func (a action) invoke(c *Cloud, p params) outcome {
	for _, name := range a.required {
		if p.Get(name) == "" {
			return refuse(badRequest("MissingParameter", "The parameter "+name+" is required."))
		}
	}
	return a.run(c, p)
}

// named finds the target in a parameter that holds an id or a JSON list of one.
func named(name string) func(*Cloud, params) string {
	return func(_ *Cloud, p params) string {
		ids, isList := p.jsonList(name)
		switch {
		case !isList:
			return p.Get(name)
		case len(ids) == 1:
			return ids[0]
		}
		return ""
	}
}
