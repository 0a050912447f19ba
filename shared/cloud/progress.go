package cloud

import "time"

// Progress is where a command, a diagnosis or a task stands.
type Progress string

// The classes of progress.
const (
	InProgress   Progress = "InProgress"
	Succeeded    Progress = "Succeeded"
	Unsuccessful Progress = "Unsuccessful"
	// Unclear is neither failure nor success, and should start no action.
	Unclear Progress = "Unclear"
)

// Command is a shell script to run as root on a machine.
type Command struct {
	Script string
	// Token makes it safe to send the command again: one token runs once.
	Token string
	// Timeout is rounded up to seconds. Zero leaves the cloud's default of a minute.
	Timeout time.Duration
}

// CommandResult is what is known of a command.
type CommandResult struct {
	State    Progress
	ExitCode int
	// Detail has the cloud's own status and error.
	Output, Detail string
}

// Diagnosis is ECS's report on an instance's GPUs.
type Diagnosis struct {
	// State is Succeeded once there is a verdict, whether good or bad.
	State    Progress
	Severity string
	Issues   []string
	// Confirmed is a fault of the GPU hardware, as opposed to its driver.
	Confirmed bool
}

// Task is a piece of work that Lingjun was asked to do.
type Task struct {
	State   Progress
	Message string
}
