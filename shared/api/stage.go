package api

// Stage is where an open plan stands. docs/stages.md draws the ways from one to another.
type Stage string

// The stages.
const (
	// StagePending has no confirmed slot.
	StagePending Stage = "Pending"
	// StageAdmitted has one, and the node is yet to be cordoned or its machine inspected again.
	StageAdmitted Stage = "Admitted"
	StageDraining Stage = "Draining"
	// StageDrained is ready for the repair.
	StageDrained Stage = "Drained"
	// StageCommitted waits for the plan that decides for its hypernode.
	StageCommitted Stage = "Committed"
	// StageCalling has written its intent to call, and has no answer.
	StageCalling Stage = "Calling"
	// StageAwaiting waits for the end of a call that was taken.
	StageAwaiting       Stage = "Awaiting"
	StageAwaitingPerson Stage = "AwaitingPerson"
	StageVerifying      Stage = "Verifying"
	// StageFailed needs a person, and goes on if the node recovers.
	StageFailed    Stage = "Failed"
	StageReturning Stage = "Returning"
	StageHeld      Stage = "Held"
	// StageWithdrawn has lost its policy, and keeps its node cordoned for a fault.
	StageWithdrawn Stage = "Withdrawn"
)

// The types of Condition. A RepairPlan has all three, and a RepairPolicy has Ready.
const (
	// ConditionReady is True if nothing is wrong or under way.
	ConditionReady = "Ready"
	// ConditionReconciling is True while nodemend works or waits, and needs nobody.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is True while a person is needed.
	ConditionStalled = "Stalled"
)
