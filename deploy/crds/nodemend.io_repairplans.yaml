---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: repairplans.nodemend.io
spec:
  group: nodemend.io
  names:
    categories:
    - nodemend
    kind: RepairPlan
    listKind: RepairPlanList
    plural: repairplans
    singular: repairplan
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.fault
      name: Fault
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.step
      name: Step
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.plan.stage
      name: Stage
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: 'RepairPlan is the record of one node, named after it: its faults,
          its current plan and its past.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RepairPlanSpec holds what people ask of a node's plan.
            properties:
              requests:
                description: Requests are answered in order, each once, in status.answers.
                items:
                  description: Request is one thing that a person asks.
                  properties:
                    action:
                      description: Action is the repair asked for.
                      enum:
                      - reset
                      - reboot
                      - powercycle
                      - replace
                      - redeploy
                      - accept
                      - approve
                      - command
                      - job
                      - external
                      - manual
                      - alert
                      type: string
                    at:
                      description: At is when the person saw that the machine is off.
                      format: date-time
                      type: string
                    by:
                      maxLength: 256
                      type: string
                    fault:
                      description: Fault is the fault to dismiss.
                      maxLength: 128
                      type: string
                    gpu:
                      description: 'GPU is the one to reset: its UUID, serial or PCI
                        address.'
                      maxLength: 80
                      type: string
                    id:
                      description: ID is any name not used before on this object.
                      maxLength: 64
                      minLength: 1
                      type: string
                    plan:
                      description: Plan is status.plan.id as the person saw it. The
                        request is refused if that has changed.
                      maxLength: 64
                      type: string
                    reason:
                      maxLength: 256
                      type: string
                    through:
                      description: Through is the Job or the service for it, if the
                        rule for RepairRequested doesn't name one.
                      properties:
                        job:
                          description: JobTemplate is the namespace/name of a suspended
                            CronJob, whose jobTemplate is run on the node.
                          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?/[a-z0-9]([-.a-z0-9]{0,50}[a-z0-9])?$
                          type: string
                        keepsBoot:
                          type: boolean
                        service:
                          pattern: ^[a-z0-9][-a-z0-9]{0,62}$
                          type: string
                      type: object
                    ticket:
                      description: 'Ticket is where the repair of a node that is held
                        is tracked: an id or a URL.'
                      maxLength: 256
                      type: string
                    verb:
                      description: Verb is what a person asks for.
                      enum:
                      - Retry
                      - Cancel
                      - Hold
                      - Release
                      - Dismiss
                      - Repair
                      - Rebaseline
                      - Fence
                      type: string
                  required:
                  - id
                  - verb
                  type: object
                  x-kubernetes-validations:
                  - message: a Repair request needs the action reset, reboot, powercycle,
                      replace, command, job, external or manual
                    rule: self.verb != 'Repair' || (has(self.action) && !(self.action
                      in ['redeploy', 'accept', 'approve', 'alert']))
                  - message: a Fence request needs the time at which the machine was
                      seen to be off
                    rule: self.verb != 'Fence' || has(self.at)
                  - message: a Dismiss request needs a fault
                    rule: self.verb != 'Dismiss' || has(self.fault)
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - id
                x-kubernetes-list-type: map
            type: object
          status:
            description: RepairPlanStatus is what nodemend knows of the node.
            properties:
              admissions:
                items:
                  description: Admission is the start of a repair, as a pool's budget
                    counts it.
                  properties:
                    at:
                      format: date-time
                      type: string
                    pool:
                      description: Pool is policy/pool.
                      type: string
                    repair:
                      description: Repair names what was admitted. The nodes of a
                        hypernode share the name.
                      type: string
                  required:
                  - at
                  - pool
                  - repair
                  type: object
                type: array
              answers:
                description: Answers acknowledge the requests in the spec.
                items:
                  description: Answer says what came of a request.
                  properties:
                    accepted:
                      type: boolean
                    at:
                      format: date-time
                      type: string
                    id:
                      type: string
                    message:
                      type: string
                  required:
                  - accepted
                  - at
                  - id
                  - message
                  type: object
                type: array
              baseline:
                description: Baseline is the last word of a person on this Node's
                  devices.
                properties:
                  devices:
                    additionalProperties:
                      format: int64
                      type: integer
                    description: |-
                      Devices counts accelerators and RDMA devices, by the name of a resource such as
                      nvidia.com/gpu, or of a DRA driver such as gpu.nvidia.com.
                    type: object
                  id:
                    description: ID tells one such word from the next.
                    type: string
                required:
                - id
                type: object
              checkJobs:
                description: CheckJobs are the namespace/name of the health checks
                  that are yet to be deleted.
                items:
                  type: string
                type: array
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              fault:
                description: Fault is the fault that phase, step and reason are about.
                type: string
              faults:
                description: Faults holds the latest occurrence of each fault seen
                  on this machine.
                items:
                  description: Fault is one occurrence of a fault on one machine.
                  properties:
                    action:
                      description: Action is what a person asked for, and Through
                        the Job or the service that they named.
                      enum:
                      - reset
                      - reboot
                      - powercycle
                      - replace
                      - redeploy
                      - accept
                      - approve
                      - command
                      - job
                      - external
                      - manual
                      - alert
                      type: string
                    bootID:
                      description: BootID is the boot in which the fault was last
                        known.
                      type: string
                    counted:
                      description: Counted is true once this occurrence has been considered
                        for those.
                      type: boolean
                    crossings:
                      description: Crossings are the last times that occurrences of
                        this fault became due.
                      items:
                        format: date-time
                        type: string
                      type: array
                    device:
                      description: Device is the part of the machine that has the
                        fault, if its source says. Each device's fault is one of its
                        own.
                      properties:
                        address:
                          description: Address is its place on the PCI bus, such as
                            0000:3b:00.0.
                          type: string
                        kind:
                          description: Kind is a word such as gpu or nic.
                          type: string
                        serial:
                          type: string
                        uuid:
                          type: string
                      type: object
                    diagnosis:
                      description: Diagnosis is ECS's deep diagnosis of the GPU, started
                        once for a fault.
                      properties:
                        reportID:
                          type: string
                        retriedAt:
                          description: RetriedAt is written before each further call.
                          format: date-time
                          type: string
                        retryAt:
                          description: RetryAt is set while ECS has put the request
                            off, and is when it is made again.
                          format: date-time
                          type: string
                        startedAt:
                          description: StartedAt is written before the call.
                          format: date-time
                          type: string
                        verdict:
                          description: Verdict is empty while the diagnosis runs.
                          type: string
                      required:
                      - startedAt
                      type: object
                    dismissed:
                      description: Dismissed is true if a person's word ended the
                        fault.
                      type: boolean
                    due:
                      description: Due is true once the fault has lasted its threshold.
                      type: boolean
                    event:
                      description: CloudEvent is an ECS system event, or an operation
                        that Lingjun proposes.
                      properties:
                        hyperNode:
                          description: HyperNode is a group of Lingjun machines that
                            is repaired whole.
                          properties:
                            id:
                              type: string
                            nodes:
                              description: Nodes are the members that are in the cluster,
                                sorted. The first approves for all.
                              items:
                                type: string
                              type: array
                            size:
                              description: Size counts all members, also those outside
                                the cluster.
                              type: integer
                          required:
                          - id
                          - nodes
                          - size
                          type: object
                        id:
                          type: string
                        notBefore:
                          description: NotBefore is when the cloud starts a Scheduled
                            event by itself.
                          format: date-time
                          type: string
                        phase:
                          description: Phase is the latest known one, in ECS's words.
                          type: string
                        phaseSince:
                          description: PhaseSince is when nodemend first saw that
                            phase.
                          format: date-time
                          type: string
                        unclearSince:
                          description: UnclearSince is set while the cloud answers
                            with a status that nodemend doesn't know.
                          format: date-time
                          type: string
                        unclearStatus:
                          description: UnclearStatus is that status.
                          type: string
                        unclearTold:
                          description: UnclearTold is true once people have been told
                            that it lasts.
                          type: boolean
                      required:
                      - id
                      - phase
                      - phaseSince
                      type: object
                    foundAt:
                      description: FoundAt is the agent's time for the occurrence
                        that was dismissed or mended. A later one is a new fault.
                      format: date-time
                      type: string
                    latched:
                      description: Latched is true for a fault that only a new boot
                        or a person's word ends.
                      type: boolean
                    leftToPerson:
                      description: LeftToPerson keeps this occurrence from starting
                        another plan.
                      type: boolean
                    lookedAt:
                      description: LookedAt is the last look at a Condition whose
                        transition time has moved while it stayed bad.
                      format: date-time
                      type: string
                    message:
                      type: string
                    name:
                      type: string
                    nodeGone:
                      description: NodeGone is true for a latched fault that ended
                        only with its Node. It stands again if the machine joins in
                        the same boot.
                      type: boolean
                    onsets:
                      description: Onsets are the last times at which it began, kept
                        while its rule has a count.
                      items:
                        format: date-time
                        type: string
                      type: array
                    reading:
                      description: Reading is a Condition as it stood when the fault
                        last changed.
                      properties:
                        changed:
                          description: Changed is the Condition's lastTransitionTime.
                          format: date-time
                          type: string
                        status:
                          type: string
                        taken:
                          description: Taken is the later of that and its lastHeartbeatTime.
                          format: date-time
                          type: string
                      required:
                      - status
                      type: object
                    reason:
                      description: Reason and Message are the source's own words.
                      type: string
                    retried:
                      description: Retried is true if a person or an escalation asked
                        for another attempt.
                      type: boolean
                    ruledOut:
                      description: 'RuledOut are the actions that this occurrence
                        doesn''t get: they can''t be made here, or a lighter one has
                        been tried.'
                      items:
                        description: Action is a way to repair a node.
                        enum:
                        - reset
                        - reboot
                        - powercycle
                        - replace
                        - redeploy
                        - accept
                        - approve
                        - command
                        - job
                        - external
                        - manual
                        - alert
                        type: string
                      type: array
                    rung:
                      description: Rung is the place of the action that this occurrence
                        gets among its rule's actions, from 0.
                      type: integer
                    signal:
                      description: Signal is set for a policy's own fault, so that
                        it can be followed when that policy is gone.
                      properties:
                        conditionType:
                          type: string
                        reasonPattern:
                          type: string
                        status:
                          type: string
                      required:
                      - conditionType
                      - status
                      type: object
                    since:
                      description: Since is the time of the first bad reading.
                      format: date-time
                      type: string
                    source:
                      description: Source says who raised a fault.
                      type: string
                    state:
                      description: FaultState says whether a fault is true now.
                      type: string
                    test:
                      description: Test is true for a report that is handled as in
                        Observe.
                      type: boolean
                    through:
                      description: Delegate is the Job or the service that makes a
                        repair. Its fields are those of a rule's repair.
                      properties:
                        job:
                          description: JobTemplate is the namespace/name of a suspended
                            CronJob, whose jobTemplate is run on the node.
                          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?/[a-z0-9]([-.a-z0-9]{0,50}[a-z0-9])?$
                          type: string
                        keepsBoot:
                          type: boolean
                        service:
                          pattern: ^[a-z0-9][-a-z0-9]{0,62}$
                          type: string
                      type: object
                    upheld:
                      description: Upheld is set while the fault stands whatever its
                        source says.
                      properties:
                        after:
                          description: After is the plan whose repair didn't help,
                            if there is one.
                          type: string
                        because:
                          description: 'Because is the evidence: the fault comes and
                            goes, or a health check has failed.'
                          type: string
                        bootID:
                          type: string
                        lull:
                          description: Lull is true while the source says that the
                            fault is over.
                          type: boolean
                      required:
                      - because
                      type: object
                  required:
                  - name
                  - since
                  - source
                  - state
                  type: object
                type: array
              history:
                description: History sums up past plans, oldest first.
                items:
                  description: Summary is what is kept of a past plan.
                  properties:
                    action:
                      description: Action is a way to repair a node.
                      enum:
                      - reset
                      - reboot
                      - powercycle
                      - replace
                      - redeploy
                      - accept
                      - approve
                      - command
                      - job
                      - external
                      - manual
                      - alert
                      type: string
                    createdAt:
                      format: date-time
                      type: string
                    device:
                      description: Device names a part of a machine. Any field may
                        be empty.
                      properties:
                        address:
                          description: Address is its place on the PCI bus, such as
                            0000:3b:00.0.
                          type: string
                        kind:
                          description: Kind is a word such as gpu or nic.
                          type: string
                        serial:
                          type: string
                        uuid:
                          type: string
                      type: object
                    endedAt:
                      format: date-time
                      type: string
                    eventID:
                      type: string
                    fault:
                      type: string
                    faultSince:
                      description: FaultSince is the same in all plans for one occurrence
                        of the fault.
                      format: date-time
                      type: string
                    gpus:
                      format: int64
                      type: integer
                    healthySince:
                      description: HealthySince is when the node came back well. Until
                        then its repair was still taking effect.
                      format: date-time
                      type: string
                    id:
                      type: string
                    machine:
                      description: Machine identifies the hardware behind a node's
                        name.
                      properties:
                        neverReady:
                          description: NeverReady is true until the node is first
                            seen Ready.
                          type: boolean
                        nodeUID:
                          description: |-
                            UID is a type that holds unique ID values, including UUIDs.  Because we
                            don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                            intent and helps make sure that UIDs and names do not get conflated.
                          type: string
                        providerID:
                          type: string
                      type: object
                    milestones:
                      description: Milestones are the times at which steps finished.
                      properties:
                        admitted:
                          format: date-time
                          type: string
                        checked:
                          format: date-time
                          type: string
                        cordoned:
                          format: date-time
                          type: string
                        drained:
                          format: date-time
                          type: string
                        repaired:
                          description: Repaired is when nothing was left but to verify.
                          format: date-time
                          type: string
                        verified:
                          format: date-time
                          type: string
                      type: object
                    outcome:
                      description: Phase is how far a plan has come.
                      type: string
                    pool:
                      type: string
                    repairSent:
                      description: RepairSent is true if the cloud took a call for
                        this plan.
                      type: boolean
                    rung:
                      description: Rung is the action's place among the rule's actions,
                        from 0.
                      type: integer
                    ticket:
                      type: string
                    waits:
                      items:
                        description: Wait is a time in which a plan stood still.
                        properties:
                          from:
                            format: date-time
                            type: string
                          reason:
                            description: Reason is one CamelCase word for what happened
                              or what a plan waits for.
                            type: string
                          step:
                            description: Step is what an open plan does next.
                            type: string
                          to:
                            description: To is empty while it lasts.
                            format: date-time
                            type: string
                        required:
                        - from
                        - reason
                        type: object
                      type: array
                  required:
                  - action
                  - createdAt
                  - endedAt
                  - fault
                  - id
                  - machine
                  - outcome
                  type: object
                type: array
              incidents:
                description: Incidents are those under this name, and those that its
                  machine or GPUs had under another, oldest first.
                items:
                  description: Incident is one outage for a fault of the machine's
                    own that called for a reset or more, however many faults and plans
                    it took.
                  properties:
                    at:
                      format: date-time
                      type: string
                    away:
                      description: Away is true if it ended only with its Node, until
                        the machine is seen again.
                      type: boolean
                    driver:
                      description: Driver is the version of the GPU driver at the
                        time, if an agent said.
                      type: string
                    endedAt:
                      format: date-time
                      type: string
                    faults:
                      items:
                        description: Symptom is one fault of an incident.
                        properties:
                          device:
                            description: Device names a part of a machine. Any field
                              may be empty.
                            properties:
                              address:
                                description: Address is its place on the PCI bus,
                                  such as 0000:3b:00.0.
                                type: string
                              kind:
                                description: Kind is a word such as gpu or nic.
                                type: string
                              serial:
                                type: string
                              uuid:
                                type: string
                            type: object
                          evidence:
                            description: Evidence is the source's own words.
                            type: string
                          name:
                            type: string
                          since:
                            format: date-time
                            type: string
                          source:
                            description: Source says who raised a fault.
                            type: string
                        required:
                        - name
                        - since
                        - source
                        type: object
                      type: array
                    id:
                      description: ID is that of its first plan, and Plan that of
                        its last.
                      type: string
                    machine:
                      description: Machine is its system UUID, or else its provider
                        id, or else its Node's UID.
                      type: string
                    node:
                      description: Node is the name that the machine had.
                      type: string
                    plan:
                      type: string
                    repaired:
                      description: Repaired is true once anyone has worked on the
                        machine.
                      type: boolean
                    repairs:
                      items:
                        description: Attempt is one repair in an incident. Its action
                          is manual if a person made it, or someone else rebooted
                          the machine.
                        properties:
                          action:
                            description: Action is a way to repair a node.
                            enum:
                            - reset
                            - reboot
                            - powercycle
                            - replace
                            - redeploy
                            - accept
                            - approve
                            - command
                            - job
                            - external
                            - manual
                            - alert
                            type: string
                          at:
                            format: date-time
                            type: string
                          failure:
                            description: Failure says why it didn't help, if it didn't.
                            type: string
                          plan:
                            type: string
                        required:
                        - action
                        - at
                        - plan
                        type: object
                      type: array
                    retried:
                      description: Retried is true if a person has asked for another
                        repair.
                      type: boolean
                  required:
                  - at
                  - faults
                  - id
                  - machine
                  - node
                  - plan
                  type: object
                type: array
              machine:
                description: Machine identifies the hardware behind a node's name.
                properties:
                  neverReady:
                    description: NeverReady is true until the node is first seen Ready.
                    type: boolean
                  nodeUID:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                  providerID:
                    type: string
                type: object
              message:
                type: string
              outOfServicePool:
                description: OutOfServicePool is policy/pool while the node counts
                  toward that pool's maxOutOfService.
                type: string
              overdueSince:
                description: OverdueSince is set while the plan has waited on something
                  for too long, so that a person is asked.
                format: date-time
                type: string
              phase:
                description: Phase is how far a plan has come.
                type: string
              plan:
                description: Plan is the open plan, or else the last one.
                properties:
                  approvals:
                    items:
                      description: Approval is a person's yes to one step of one plan.
                      properties:
                        at:
                          format: date-time
                          type: string
                        by:
                          description: By is empty if the label was set by hand; the
                            API server's audit log then has the name.
                          type: string
                        step:
                          description: Step is what an open plan does next.
                          type: string
                      required:
                      - at
                      - step
                      type: object
                    type: array
                  assignee:
                    description: Assignee is who has that ticket, by the repair service's
                      word.
                    type: string
                  blockedTold:
                    description: BlockedTold is true once this plan has said that
                      every slot waits on a person.
                    type: boolean
                  bootID:
                    description: BootID is the boot that the plan is to end.
                    type: string
                  calls:
                    description: Calls are the calls to the cloud, each written before
                      it is made.
                    items:
                      description: Call is one attempt to have the cloud act.
                      properties:
                        action:
                          description: Action is a way to repair a node.
                          enum:
                          - reset
                          - reboot
                          - powercycle
                          - replace
                          - redeploy
                          - accept
                          - approve
                          - command
                          - job
                          - external
                          - manual
                          - alert
                          type: string
                        at:
                          format: date-time
                          type: string
                        doubt:
                          description: Doubt is set for a call with no answer once
                            nothing has shown whether it arrived, and says where to
                            look.
                          type: string
                        error:
                          type: string
                        exitCode:
                          type: integer
                        outcome:
                          description: CallOutcome is what became of a call.
                          type: string
                        output:
                          description: Output is the end of what a command printed.
                          type: string
                        ref:
                          description: Ref is the id of the task, the command, the
                            Job or the request.
                          type: string
                      required:
                      - action
                      - at
                      - outcome
                      type: object
                    type: array
                  committedTo:
                    description: CommittedTo is the id of the plan that approves for
                      the hypernode. Once set, only that plan's decision frees this
                      one.
                    type: string
                  cordon:
                    description: Cordoner says whose cordon is on the node.
                    type: string
                  createdAt:
                    format: date-time
                    type: string
                  date:
                    description: |-
                      Date is the cloud's date that the plan goes by. Hurried is true once it is too near to
                      wait for a better moment, and LateTold once people know that it may be missed.
                    format: date-time
                    type: string
                  device:
                    description: Device is the fault's, if it names one.
                    properties:
                      address:
                        description: Address is its place on the PCI bus, such as
                          0000:3b:00.0.
                        type: string
                      kind:
                        description: Kind is a word such as gpu or nic.
                        type: string
                      serial:
                        type: string
                      uuid:
                        type: string
                    type: object
                  drain:
                    description: DrainProgress is the state of a drain.
                    properties:
                      askedAt:
                        format: date-time
                        type: string
                      blockers:
                        items:
                          description: Blocker is a pod that holds up a drain.
                          properties:
                            pod:
                              description: Pod is namespace/name.
                              type: string
                            why:
                              type: string
                          required:
                          - pod
                          - why
                          type: object
                        type: array
                      countedAt:
                        description: CountedAt is empty while the drain stands still.
                        format: date-time
                        type: string
                      lateOwners:
                        description: LateOwners have had a pod evicted that landed
                          after the drain began.
                        items:
                          description: LateOwner is a controller whose pods land on
                            a cordoned node.
                          properties:
                            owner:
                              type: string
                            through:
                              description: Through is the creation time of its newest
                                pod that was evicted. Later ones stay.
                              format: date-time
                              type: string
                          required:
                          - owner
                          - through
                          type: object
                        type: array
                      maxCheckpoint:
                        description: MaxCheckpoint is the policy's cap as it stood
                          then. An edit doesn't take back the time that pods were
                          promised.
                        type: string
                      powerOff:
                        description: PowerOff is true while the provider that is to
                          fence the machine says that it is off, so that no pod runs
                          there.
                        type: boolean
                      prepared:
                        type: boolean
                      remaining:
                        description: Remaining counts the pods that have yet to leave,
                          and Blockers names the first few.
                        type: integer
                      scope:
                        description: Scope, if set, narrows the drain from the whole
                          node.
                        properties:
                          device:
                            description: Device names a part of a machine. Any field
                              may be empty.
                            properties:
                              address:
                                description: Address is its place on the PCI bus,
                                  such as 0000:3b:00.0.
                                type: string
                              kind:
                                description: Kind is a word such as gpu or nic.
                                type: string
                              serial:
                                type: string
                              uuid:
                                type: string
                            type: object
                          pods:
                            description: Pods are the namespace/name of those that
                              use it.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - device
                        type: object
                      spent:
                        description: Spent is the time counted toward the timeout,
                          up to CountedAt.
                        type: string
                      startedAt:
                        description: StartedAt is the first attempt to evict.
                        format: date-time
                        type: string
                      stuck:
                        description: Stuck names the first few pods that the drain
                          couldn't remove, and that only a boot or a fence will.
                        items:
                          type: string
                        type: array
                      timedOut:
                        type: boolean
                      unasked:
                        description: Unasked says why a pod could not be asked.
                        type: string
                      until:
                        description: Until is the end of the wait for either, and
                          Prepared is true once both are over.
                        format: date-time
                        type: string
                      waitingSince:
                        description: WaitingSince is when pods were first let finish,
                          and AskedAt when they were asked to save their work.
                        format: date-time
                        type: string
                    type: object
                  endedAt:
                    format: date-time
                    type: string
                  ending:
                    description: Ending is set when a plan will make no further repair
                      and only returns the node.
                    properties:
                      check:
                        description: Check is how much a node must show before it
                          is returned.
                        type: string
                      outcome:
                        description: Phase is how far a plan has come.
                        type: string
                      why:
                        type: string
                    required:
                    - check
                    - outcome
                    - why
                    type: object
                  escalated:
                    description: Escalated is true once a command has given way to
                      a reboot.
                    type: boolean
                  eventID:
                    type: string
                  expect:
                    description: Expectation is what a node must offer before it is
                      returned.
                    properties:
                      devices:
                        additionalProperties:
                          format: int64
                          type: integer
                        description: |-
                          Devices counts accelerators and RDMA devices, by the name of a resource such as
                          nvidia.com/gpu, or of a DRA driver such as gpu.nvidia.com.
                        type: object
                      gpuFault:
                        description: GPUFault is true if the node had one, so that
                          it can't pass with no accelerator at all.
                        type: boolean
                      source:
                        description: DeviceSource says how a plan knows which devices
                          its node must have.
                        type: string
                    required:
                    - source
                    type: object
                  failure:
                    description: Failure says why the plan failed.
                    type: string
                  fault:
                    type: string
                  faultSince:
                    description: FaultSince tells this occurrence of the fault from
                      others.
                    format: date-time
                    type: string
                  gpus:
                    description: GPUs is how many the machine has, by the node's word
                      or the cloud's.
                    format: int64
                    type: integer
                  handedBack:
                    description: HandedBack is true once a person has released the
                      node, so that it owes its health check.
                    type: boolean
                  hold:
                    description: Hold is set while a person has the node.
                    properties:
                      by:
                        type: string
                      reason:
                        type: string
                    type: object
                  hurried:
                    type: boolean
                  hyperNode:
                    description: HyperNode is a group of Lingjun machines that is
                      repaired whole.
                    properties:
                      id:
                        type: string
                      nodes:
                        description: Nodes are the members that are in the cluster,
                          sorted. The first approves for all.
                        items:
                          type: string
                        type: array
                      size:
                        description: Size counts all members, also those outside the
                          cluster.
                        type: integer
                    required:
                    - id
                    - nodes
                    - size
                    type: object
                  id:
                    type: string
                  lateTold:
                    type: boolean
                  localDisks:
                    description: LocalDisks is true if the machine may have local
                      disks.
                    type: boolean
                  machine:
                    description: Machine identifies the hardware behind a node's name.
                    properties:
                      neverReady:
                        description: NeverReady is true until the node is first seen
                          Ready.
                        type: boolean
                      nodeUID:
                        description: |-
                          UID is a type that holds unique ID values, including UUIDs.  Because we
                          don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                          intent and helps make sure that UIDs and names do not get conflated.
                        type: string
                      providerID:
                        type: string
                    type: object
                  metUpgrade:
                    description: MetUpgrade is true from the start of a driver upgrade
                      until nodemend's cordon has outlived it.
                    type: boolean
                  milestones:
                    description: Milestones are the times at which steps finished.
                    properties:
                      admitted:
                        format: date-time
                        type: string
                      checked:
                        format: date-time
                        type: string
                      cordoned:
                        format: date-time
                        type: string
                      drained:
                        format: date-time
                        type: string
                      repaired:
                        description: Repaired is when nothing was left but to verify.
                        format: date-time
                        type: string
                      verified:
                        format: date-time
                        type: string
                    type: object
                  personAsked:
                    description: PersonAsked is true once a manual repair has been
                      asked for.
                    type: boolean
                  policy:
                    type: string
                  pool:
                    description: Pool is the value of the policy's pool label.
                    type: string
                  procedure:
                    description: Procedure is the rule as it stood, with its defaults.
                      Where the rule has changed since, the plan follows whichever
                      is stricter.
                    properties:
                      action:
                        description: Action is a way to repair a node.
                        enum:
                        - reset
                        - reboot
                        - powercycle
                        - replace
                        - redeploy
                        - accept
                        - approve
                        - command
                        - job
                        - external
                        - manual
                        - alert
                        type: string
                      allowDataLoss:
                        type: boolean
                      allowReboot:
                        type: boolean
                      command:
                        type: string
                      cordon:
                        description: StepRule holds what cordon, drain, repair and
                          uncordon have in common.
                        properties:
                          approval:
                            description: Approval makes the step wait until a person
                              sets a label on the node. Left blank, it is refused,
                              not dropped.
                            enum:
                            - true
                            - false
                            nullable: true
                            type: boolean
                          approvalLabel:
                            description: ApprovalLabel changes that label.
                            properties:
                              approved:
                                description: 'Approved is the value that answers.
                                  Default: approved.'
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              inquiring:
                                description: 'Inquiring is the value that asks. Default:
                                  inquiring.'
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              key:
                                description: Key defaults to approval.nodemend.io/<step>.
                                maxLength: 253
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: inquiring and approved must differ, or the
                                question would be its own answer
                              rule: '(has(self.inquiring) ? self.inquiring : ''inquiring'')
                                != (has(self.approved) ? self.approved : ''approved'')'
                          skip:
                            description: Skip turns the step off.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: 'a skipped step can''t wait for approval: remove
                            skip or approval'
                          rule: '!(has(self.skip) && self.skip && has(self.approval)
                            && self.approval)'
                      drain:
                        description: StepRule holds what cordon, drain, repair and
                          uncordon have in common.
                        properties:
                          approval:
                            description: Approval makes the step wait until a person
                              sets a label on the node. Left blank, it is refused,
                              not dropped.
                            enum:
                            - true
                            - false
                            nullable: true
                            type: boolean
                          approvalLabel:
                            description: ApprovalLabel changes that label.
                            properties:
                              approved:
                                description: 'Approved is the value that answers.
                                  Default: approved.'
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              inquiring:
                                description: 'Inquiring is the value that asks. Default:
                                  inquiring.'
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              key:
                                description: Key defaults to approval.nodemend.io/<step>.
                                maxLength: 253
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: inquiring and approved must differ, or the
                                question would be its own answer
                              rule: '(has(self.inquiring) ? self.inquiring : ''inquiring'')
                                != (has(self.approved) ? self.approved : ''approved'')'
                          skip:
                            description: Skip turns the step off.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: 'a skipped step can''t wait for approval: remove
                            skip or approval'
                          rule: '!(has(self.skip) && self.skip && has(self.approval)
                            && self.approval)'
                      drainTimeout:
                        type: string
                      earlyCordon:
                        type: boolean
                      erasesDisks:
                        description: ErasesDisks is true if the repair can erase local
                          disks.
                        type: boolean
                      evictFragile:
                        type: boolean
                      ignoreDoNotDisrupt:
                        type: boolean
                      job:
                        description: Job, Service and KeepsBoot are set for the actions
                          job and external, and RepairTimeout for command too.
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?/[a-z0-9]([-.a-z0-9]{0,50}[a-z0-9])?$
                        type: string
                      keepsBoot:
                        type: boolean
                      next:
                        description: Action is a way to repair a node.
                        enum:
                        - reset
                        - reboot
                        - powercycle
                        - replace
                        - redeploy
                        - accept
                        - approve
                        - command
                        - job
                        - external
                        - manual
                        - alert
                        type: string
                      onDrainTimeout:
                        description: TimeoutChoice says what follows a drain that
                          takes too long.
                        enum:
                        - Continue
                        - Hold
                        - Release
                        type: string
                      otherwise:
                        description: Otherwise is set if only the preflight can tell
                          whether the action is possible, and is what is done if it
                          isn't.
                        enum:
                        - reset
                        - reboot
                        - powercycle
                        - replace
                        - redeploy
                        - accept
                        - approve
                        - command
                        - job
                        - external
                        - manual
                        - alert
                        type: string
                      proofJob:
                        description: ProofJob must pass before the node is returned.
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?/[a-z0-9]([-.a-z0-9]{0,50}[a-z0-9])?$
                        type: string
                      rank:
                        description: 'Rank orders plans: the higher goes first, and
                          takes over a lower one.'
                        type: integer
                      rebootAfter:
                        type: string
                      repair:
                        description: StepRule holds what cordon, drain, repair and
                          uncordon have in common.
                        properties:
                          approval:
                            description: Approval makes the step wait until a person
                              sets a label on the node. Left blank, it is refused,
                              not dropped.
                            enum:
                            - true
                            - false
                            nullable: true
                            type: boolean
                          approvalLabel:
                            description: ApprovalLabel changes that label.
                            properties:
                              approved:
                                description: 'Approved is the value that answers.
                                  Default: approved.'
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              inquiring:
                                description: 'Inquiring is the value that asks. Default:
                                  inquiring.'
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              key:
                                description: Key defaults to approval.nodemend.io/<step>.
                                maxLength: 253
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: inquiring and approved must differ, or the
                                question would be its own answer
                              rule: '(has(self.inquiring) ? self.inquiring : ''inquiring'')
                                != (has(self.approved) ? self.approved : ''approved'')'
                          skip:
                            description: Skip turns the step off.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: 'a skipped step can''t wait for approval: remove
                            skip or approval'
                          rule: '!(has(self.skip) && self.skip && has(self.approval)
                            && self.approval)'
                      repairTimeout:
                        type: string
                      rule:
                        description: Rule is the rule's position in the policy, from
                          1; 0 for the defaults.
                        type: integer
                      rung:
                        description: Rung is the action's place among the rule's actions,
                          from 0, and Next is the one after it.
                        type: integer
                      scheduled:
                        description: ScheduledRule chooses the moment for an event
                          that the cloud has given a date.
                        properties:
                          lead:
                            description: Lead keeps a busy node at work until this
                              long before that date.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration such as 90s, 1h30m or 7d
                              rule: self.matches('^(0|([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h|d)){1,3})$')
                          takes:
                            description: 'Takes is how long the repair is expected
                              to take after the drain. Default: 30m.'
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration such as 90s, 1h30m or 7d
                              rule: self.matches('^(0|([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h|d)){1,3})$')
                        type: object
                      service:
                        type: string
                      settle:
                        type: string
                      stableFor:
                        type: string
                      stopsNoPod:
                        description: StopsNoPod is true for a command that comes before
                          any drain.
                        type: boolean
                      uncordon:
                        description: StepRule holds what cordon, drain, repair and
                          uncordon have in common.
                        properties:
                          approval:
                            description: Approval makes the step wait until a person
                              sets a label on the node. Left blank, it is refused,
                              not dropped.
                            enum:
                            - true
                            - false
                            nullable: true
                            type: boolean
                          approvalLabel:
                            description: ApprovalLabel changes that label.
                            properties:
                              approved:
                                description: 'Approved is the value that answers.
                                  Default: approved.'
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              inquiring:
                                description: 'Inquiring is the value that asks. Default:
                                  inquiring.'
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              key:
                                description: Key defaults to approval.nodemend.io/<step>.
                                maxLength: 253
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: inquiring and approved must differ, or the
                                question would be its own answer
                              rule: '(has(self.inquiring) ? self.inquiring : ''inquiring'')
                                != (has(self.approved) ? self.approved : ''approved'')'
                          skip:
                            description: Skip turns the step off.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: 'a skipped step can''t wait for approval: remove
                            skip or approval'
                          rule: '!(has(self.skip) && self.skip && has(self.approval)
                            && self.approval)'
                      urgent:
                        type: boolean
                      verifyTimeout:
                        type: string
                      waitFor:
                        description: WaitFor chooses pods that may finish before a
                          drain begins. Given both, a pod must match both.
                        properties:
                          namespaces:
                            items:
                              maxLength: 63
                              type: string
                            maxItems: 32
                            minItems: 1
                            type: array
                          selector:
                            description: |-
                              A label selector is a label query over a set of resources. The result of matchLabels and
                              matchExpressions are ANDed. An empty label selector matches all objects. A null
                              label selector matches no objects.
                            properties:
                              matchExpressions:
                                description: matchExpressions is a list of label selector
                                  requirements. The requirements are ANDed.
                                items:
                                  description: |-
                                    A label selector requirement is a selector that contains values, a key, and an operator that
                                    relates the key and values.
                                  properties:
                                    key:
                                      description: key is the label key that the selector
                                        applies to.
                                      type: string
                                    operator:
                                      description: |-
                                        operator represents a key's relationship to a set of values.
                                        Valid operators are In, NotIn, Exists and DoesNotExist.
                                      type: string
                                    values:
                                      description: |-
                                        values is an array of string values. If the operator is In or NotIn,
                                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                        the values array must be empty. This array is replaced during a strategic
                                        merge patch.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                  map is equivalent to an element of matchExpressions, whose key field is "key", the
                                  operator is "In", and the values array contains only "value". The requirements are ANDed.
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          timeout:
                            description: Timeout is the longest wait.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration such as 90s, 1h30m or 7d
                              rule: self.matches('^(0|([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h|d)){1,3})$')
                        required:
                        - timeout
                        type: object
                        x-kubernetes-validations:
                        - message: 'say which pods to wait for: set namespaces or
                            selector'
                          rule: has(self.namespaces) || has(self.selector)
                      warnEvery:
                        type: string
                    required:
                    - action
                    - cordon
                    - drain
                    - drainTimeout
                    - onDrainTimeout
                    - rank
                    - rebootAfter
                    - repair
                    - settle
                    - stableFor
                    - uncordon
                    - verifyTimeout
                    - warnEvery
                    type: object
                  putOff:
                    description: PutOff is true while a plan for a hypernode must
                      not queue, for its pods' sake or its machine's.
                    type: boolean
                  recurrence:
                    description: Recurrence says how the fault came back. Such a plan
                      cordons the node, drains it if it is broken now, and fails.
                    type: string
                  repeat:
                    description: Repeat is set with it if the machine has had too
                      many incidents.
                    properties:
                      bootID:
                        description: |-
                          BootID is the boot in which it did. A later one is taken for that person's repair.
                          It is empty for a machine that was down, which may come back by itself.
                        type: string
                    type: object
                  requeueAt:
                    description: RequeueAt is when a plan that released its slot queues
                      again.
                    format: date-time
                    type: string
                  route:
                    description: Route is set if another than the machine's cloud
                      makes the repair. It stays as it is from the first call on.
                    properties:
                      group:
                        description: Group names the like machines among which a replacement
                          appears.
                        type: string
                      id:
                        type: string
                      proof:
                        description: 'Proof is what the machine must show to be this
                          Node''s: its system UUID, or its provider id.'
                        type: string
                      provider:
                        type: string
                    required:
                    - provider
                    type: object
                  ruledOut:
                    description: RuledOut is the fault's, kept for its next occurrence
                      under this plan.
                    items:
                      description: Action is a way to repair a node.
                      enum:
                      - reset
                      - reboot
                      - powercycle
                      - replace
                      - redeploy
                      - accept
                      - approve
                      - command
                      - job
                      - external
                      - manual
                      - alert
                      type: string
                    type: array
                  slot:
                    description: Slot is a place among a pool's parallel repairs.
                    properties:
                      confirmed:
                        description: Confirmed is true once the API server's own count
                          has agreed with Redis.
                        type: boolean
                      forDrain:
                        description: ForDrain is true if the slot comes with a place
                          among the nodes that may be out of service.
                        type: boolean
                    type: object
                  stage:
                    description: Stage is where the plan stands, or stood when it
                      ended.
                    type: string
                  takenOut:
                    description: TakenOut is true once this plan, or one that it has
                      taken over, has begun to drain the node.
                    type: boolean
                  ticket:
                    description: Ticket is where the repair is tracked, by the word
                      of a person or of the repair service.
                    type: string
                  unfitSince:
                    description: UnfitSince is set while the drained machine's state
                      allows no call.
                    format: date-time
                    type: string
                  verify:
                    description: VerifyProgress is the state of a verification.
                    properties:
                      empties:
                        description: Empties is true while the node is drained to
                          free its GPUs for the health check.
                        type: boolean
                      healthySince:
                        format: date-time
                        type: string
                      lacksDevices:
                        description: LacksDevices is true while only missing devices
                          keep the node out, and nodemend rebaseline could accept
                          that.
                        type: boolean
                      probedAt:
                        format: date-time
                        type: string
                      probes:
                        description: Probes counts healthy readings in a row, the
                          last at ProbedAt.
                        type: integer
                      proof:
                        description: Proof is one run of the Job that a node must
                          pass.
                        properties:
                          bootID:
                            description: BootID is the boot for which the result holds.
                            type: string
                          crowded:
                            description: Crowded is true if pods had the GPUs when
                              it began, so that its failure says nothing of the machine.
                            type: boolean
                          job:
                            description: Job is namespace/name.
                            type: string
                          phase:
                            description: Phase is Pending until the Job is created,
                              then Running, Succeeded or Failed.
                            type: string
                        required:
                        - job
                        - phase
                        type: object
                      since:
                        description: Since starts the timeout.
                        format: date-time
                        type: string
                      warnedAt:
                        format: date-time
                        type: string
                    type: object
                  waits:
                    description: Waits are the longest times in which the plan stood
                      still, oldest first.
                    items:
                      description: Wait is a time in which a plan stood still.
                      properties:
                        from:
                          format: date-time
                          type: string
                        reason:
                          description: Reason is one CamelCase word for what happened
                            or what a plan waits for.
                          type: string
                        step:
                          description: Step is what an open plan does next.
                          type: string
                        to:
                          description: To is empty while it lasts.
                          format: date-time
                          type: string
                      required:
                      - from
                      - reason
                      type: object
                    type: array
                  withdrawn:
                    description: Withdrawn says why no policy stands behind the plan,
                      while a fault keeps its node cordoned.
                    type: string
                  work:
                    description: Work is nil until the plan has looked at the node's
                      pods.
                    properties:
                      busy:
                        description: Busy is true if a drain would evict a pod.
                        type: boolean
                      fragile:
                        description: Fragile names the first few that put off only
                          work that can wait.
                        items:
                          type: string
                        type: array
                      gangs:
                        description: Gangs name the first few jobs of which one pod's
                          loss stops all.
                        items:
                          type: string
                        type: array
                      protected:
                        description: Protected names the first few pods that must
                          not be disrupted.
                        items:
                          type: string
                        type: array
                    type: object
                  workedOn:
                    description: WorkedOn is true if the plan has taken over a machine
                      that was worked on and not verified.
                    type: boolean
                required:
                - createdAt
                - fault
                - id
                - machine
                - procedure
                type: object
              power:
                description: Power is set while the machine is off by nodemend's doing
                  or a person's word, whatever becomes of the plan.
                properties:
                  bootID:
                    type: string
                  byWord:
                    description: ByWord is true if a person has said that it is off,
                      where its provider has fallen silent.
                    type: boolean
                  id:
                    description: ID is that of the plan that switched it off, or of
                      a person's word.
                    type: string
                  nodeUID:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                  quietAt:
                    description: QuietAt is when no call to switch it can still be
                      on its way.
                    format: date-time
                    type: string
                  route:
                    description: Route is nil if a person has switched it off. They
                      switch it on, too.
                    properties:
                      group:
                        description: Group names the like machines among which a replacement
                          appears.
                        type: string
                      id:
                        type: string
                      proof:
                        description: 'Proof is what the machine must show to be this
                          Node''s: its system UUID, or its provider id.'
                        type: string
                      provider:
                        type: string
                    required:
                    - provider
                    type: object
                  since:
                    format: date-time
                    type: string
                  stage:
                    description: PowerStage is how far the time without power has
                      come.
                    type: string
                  told:
                    description: Told is true once people know that the stage takes
                      too long.
                    type: boolean
                  trouble:
                    description: Trouble is why the Node could not be marked, or the
                      machine switched on, at the last try.
                    type: string
                required:
                - id
                - since
                - stage
                type: object
              powerRecalled:
                description: PowerRecalled is the id of the last such time that only
                  the Node remembered.
                type: string
              probationUntil:
                description: ProbationUntil is set while the node carries the marks
                  of probation.
                format: date-time
                type: string
              reason:
                description: Reason is one CamelCase word for what happened or what
                  a plan waits for.
                type: string
              reboots:
                description: 'Reboots and Admissions are what the budgets count: this
                  machine''s of the last day, and of the last hour.'
                items:
                  format: date-time
                  type: string
                type: array
              refuses:
                description: Refuses are the requests about the plan that would be
                  refused now, while it waits.
                items:
                  description: Verb is what a person asks for.
                  enum:
                  - Retry
                  - Cancel
                  - Hold
                  - Release
                  - Dismiss
                  - Repair
                  - Rebaseline
                  - Fence
                  type: string
                type: array
              since:
                description: Since is when the reason last changed.
                format: date-time
                type: string
              slotPool:
                description: SlotPool is policy/pool while the plan has been admitted
                  to a slot there.
                type: string
              step:
                description: Step is what an open plan does next.
                type: string
              timeline:
                description: Timeline holds the latest entries, numbered across plans.
                items:
                  description: Entry is one line of a node's story. It is also raised
                    as an Event, and told to receivers.
                  properties:
                    at:
                      format: date-time
                      type: string
                    fault:
                      type: string
                    message:
                      type: string
                    plan:
                      type: string
                    pool:
                      description: Pool is policy/pool.
                      type: string
                    reason:
                      description: Reason is one CamelCase word for what happened
                        or what a plan waits for.
                      type: string
                    seq:
                      format: int64
                      type: integer
                    step:
                      description: Step is what an open plan does next.
                      type: string
                    topic:
                      description: Topic is a kind of alert that a receiver can choose.
                      type: string
                  required:
                  - at
                  - message
                  - reason
                  - seq
                  - topic
                  type: object
                type: array
            type: object
        type: object
    selectableFields:
    - jsonPath: .status.slotPool
    - jsonPath: .status.outOfServicePool
    served: true
    storage: true
    subresources:
      status: {}
