package simcloud

import (
	"encoding/base64"
	"time"
)

const (
	maxCommandBytes = 24 << 10
	deliveryTimeout = time.Minute
)

// command is a run of a script by Cloud Assistant, on one machine only.
type command struct {
	id      string
	machine *machine
	// request tells a repeat from another use of the same token.
	request string
	ends    time.Time
	// status is how it ends, and is empty while the guest is still at it.
	status, errorCode string
	exitCode          int
	output            string
}

func (c *Cloud) runOnInstance(p params) outcome {
	ids := p.list("InstanceId")
	if len(ids) != 1 {
		return invalidParameter("InstanceId")
	}
	if p.Get("Type") != "RunShellScript" {
		return invalidParameter("Type")
	}
	m := c.instance(p, ids[0])
	if m == nil {
		return refuse(notFound("InvalidInstance.NotFound", "There is no such instance."))
	}
	return c.runCommand(p, m)
}

func (c *Cloud) runOnNode(p params) outcome {
	ids, ok := p.jsonList("NodeIdList")
	if !ok || len(ids) != 1 {
		return invalidParameter("NodeIdList")
	}
	u := c.node(ids[0])
	if u == nil {
		return noSuchResource()
	}
	result := c.runCommand(p, u.machines[0])
	if result.refusal == nil && !result.inert {
		c.occupy(u, c.options.CommandTime)
	}
	return result
}

func (c *Cloud) runCommand(p params, m *machine) outcome {
	token, script := p.Get("ClientToken"), p.Get("CommandContent")
	if earlier := c.tokens[token]; earlier != nil {
		if earlier.request != p.Encode() {
			return refuse(badRequest("IdempotentParameterMismatch", "The token was used with other parameters."))
		}
		return outcome{body: object{"InvokeId": earlier.id}, inert: true}
	}
	seconds, ok := p.number("Timeout", 60, 1, 86400)
	switch {
	case !ok:
		return invalidParameter("Timeout")
	case len(token) > 64:
		return invalidParameter("ClientToken")
	case len(script) > maxCommandBytes:
		return invalidParameter("CommandContent")
	case m.shownStatus() != statusRunning:
		return refuse(forbidden("InstanceNotRunning", "The machine is not running."))
	}
	if p.Get("ContentEncoding") == "Base64" {
		decoded, err := base64.StdEncoding.DecodeString(script)
		if err != nil {
			return invalidParameter("CommandContent")
		}
		script = string(decoded)
	}

	run := &command{id: c.newID("t"), machine: m, request: p.Encode()}
	c.commands[run.id] = run
	if token != "" {
		c.tokens[token] = run
	}
	result := reply(object{"InvokeId": run.id})
	if !m.running() {
		run.ends, run.status, run.errorCode = c.now.Add(deliveryTimeout), "Aborted", "ClientNotRunning"
		return result
	}
	timeout := time.Duration(seconds) * time.Second
	run.ends = c.now.Add(min(c.options.CommandTime, timeout))
	guest := m.guest
	result.guest = func() {
		exitCode, output := 0, ""
		if guest.Run != nil {
			exitCode, output = guest.Run(script)
		}
		defer c.enter()()
		run.finish(exitCode, output, c.options.CommandTime > timeout)
	}
	return result
}

func (run *command) finish(exitCode int, output string, timedOut bool) {
	run.output = output[:min(len(output), maxCommandBytes)]
	switch {
	case timedOut:
		run.status, run.errorCode = "Timeout", "ExecutionTimeout"
	case exitCode != 0:
		run.status, run.errorCode, run.exitCode = "Failed", "ExitCodeNonzero", exitCode
	default:
		run.status = "Success"
	}
}

// commandResults lists the command that a request names, if there is one. The
// machine's id is under idName in both the request and the reply.
func (c *Cloud) commandResults(p params, idName string, withOutput bool) []object {
	run := c.commands[p.Get("InvokeId")]
	if run == nil || c.elsewhere(p) || (p.Has(idName) && p.Get(idName) != run.machine.ID) {
		return []object{}
	}
	item := object{"InvokeId": run.id, idName: run.machine.ID, "InvocationStatus": "Running"}
	if run.status == "" || c.now.Before(run.ends) {
		return []object{item}
	}
	item["InvocationStatus"], item["ErrorCode"], item["ExitCode"] = run.status, run.errorCode, run.exitCode
	if withOutput {
		item["Output"] = base64.StdEncoding.EncodeToString([]byte(run.output))
		if p.Get("ContentEncoding") == "PlainText" {
			item["Output"] = run.output
		}
	}
	return []object{item}
}

func (c *Cloud) describeInstanceCommand(p params) outcome {
	return reply(object{"Invocation": object{"InvocationResults": object{"InvocationResult": c.commandResults(p, "InstanceId", true)}}})
}

func (c *Cloud) describeNodeCommand(p params) outcome {
	found := []object{}
	for _, item := range c.commandResults(p, "NodeId", p.Get("IncludeOutput") == "true") {
		delete(item, "InvokeId")
		found = append(found, object{"InvokeId": p.Get("InvokeId"), "InvokeNodes": object{"InvokeNode": []object{item}}})
	}
	return reply(object{"Invocations": object{"Invocation": found}})
}
