package simcloud

const (
	ecsVersion     = "2014-05-26"
	lingjunVersion = "2022-12-15"
	monitorVersion = "2019-01-01"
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
		"DescribeInstances":             read((*Cloud).describeInstances, named("InstanceIds"), "RegionId"),
		"RebootInstance":                write((*Cloud).rebootInstance, named("InstanceId"), "InstanceId"),
		"RedeployInstance":              write((*Cloud).redeployInstance, named("InstanceId"), "InstanceId"),
		"DescribeInstanceHistoryEvents": read((*Cloud).describeEvents, nil, "RegionId"),
		"AcceptInquiredSystemEvent":     write((*Cloud).acceptEvent, (*Cloud).eventTarget, "RegionId", "EventId"),
		"RunCommand":                    write((*Cloud).runOnInstance, named("InstanceId.1"), "RegionId", "Type", "CommandContent"),
		"DescribeInvocationResults":     read((*Cloud).describeInstanceCommand, named("InstanceId"), "RegionId"),
		"CreateDiagnosticReport":        write((*Cloud).createReport, named("ResourceId"), "RegionId", "ResourceId"),
		"DescribeDiagnosticReports":     read((*Cloud).describeReports, nil, "RegionId"),
	},
	lingjunVersion: {
		"DescribeNode":          read((*Cloud).describeNode, named("NodeId"), "NodeId"),
		"DescribeHyperNode":     read((*Cloud).describeHyperNode, named("HyperNodeId"), "HyperNodeId"),
		"ListClusterNodes":      read((*Cloud).listNodes, nil, "ClusterId"),
		"ListClusterHyperNodes": read((*Cloud).listHyperNodes, nil, "ClusterId"),
		"ApproveOperation":      write((*Cloud).approve, named("NodeId"), "NodeId", "OperationType"),
		"RebootNodes":           write((*Cloud).rebootNodes, named("Nodes"), "ClusterId", "Nodes"),
		"DescribeTask":          read((*Cloud).describeTask, nil, "TaskId"),
		"RunCommand":            write((*Cloud).runOnNode, named("NodeIdList"), "NodeIdList", "CommandContent"),
		"DescribeInvocations":   read((*Cloud).describeNodeCommand, named("NodeId"), "InvokeId"),
	},
	monitorVersion: {
		"DescribeSystemEventMetaList":  read((*Cloud).describeCatalogue, nil),
		"DescribeSystemEventAttribute": read((*Cloud).describeNotices, nil),
	},
}

func read(run func(*Cloud, params) outcome, target func(*Cloud, params) string, required ...string) action {
	return action{run: run, target: target, required: required}
}

func write(run func(*Cloud, params) outcome, target func(*Cloud, params) string, required ...string) action {
	return action{run: run, target: target, required: required, mutating: true}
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
