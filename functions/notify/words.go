package notify

import (
	"cmp"
	"strings"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/core/parts"
	"github.com/nodemend/nodemend/shared/core/reasons"
)

// Language is the language of a receiver's messages. The default is English.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// UnmarshalText also takes a language's name, or its code with a region.
func (l *Language) UnmarshalText(raw []byte) (err error) {
	code, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(string(raw)), "_", "-"), "-")
	switch code {
	case "english":
		*l = English
	case "chinese", "中文":
		*l = Chinese
	default:
		*l, err = choose(code, []Language{English, Chinese})
	}
	return err
}

func (l Language) words() *words {
	if l == Chinese {
		return &chinese
	}
	return &english
}

// words are all that a message says in its own voice. Most are formats.
type words struct {
	title func(api.Reason) string
	// effects and steps replace the English ones, where set.
	effects  map[advice.Move]string
	steps    map[api.Step]string
	keepers  map[parts.Keeper]string
	outcomes map[api.Phase]string

	colon, comma, dash, remark    string
	needed, stillNeeded           string
	settled, earlier              string
	fault, pool                   string
	digest, since, more           string
	waiting, unschedulable, pools string
	nobodyNeeded, andMore         string
	poolCounts, ended             string
	someone, ticket, cost         string
	test, outage                  string
}

var english = words{
	title: func(reason api.Reason) string { return rowOf(reason).Title },
	keepers: map[parts.Keeper]string{
		parts.Nobody: "nobody has taken it", parts.Person: "held by %s", parts.Service: "with the service %s", parts.Cloud: "with the cloud",
	},
	outcomes: map[api.Phase]string{api.Succeeded: "plan succeeded", api.Failed: "plan failed", api.Canceled: "plan canceled"},
	someone:  "a person", ticket: "ticket %s", cost: "GPU-hours lost so far: %d",

	colon: ": ", comma: ", ", dash: " - ", remark: "%s (%s)",
	needed:      "ACTION NEEDED - %s",
	stillNeeded: "ACTION NEEDED - %s, waiting for %s",
	settled:     "%s (%s, no longer waiting)", earlier: "earlier",
	fault: "fault %s", pool: "pool %s",
	digest: "Digest. Nodes: %d. Waiting for a person: %d.", since: "since %s",
	more:    "For one node's story and commands: nodemend why NODE",
	waiting: "Waiting for a person", unschedulable: "Left unschedulable", pools: "Pools",
	nobodyNeeded: "No node needs a person.",
	andMore:      "and %d more: nodemend status",
	poolCounts:   "%d of %d faulty, %d of %d slots in use, %d queued",
	ended:        "Plans ended since %s: %d succeeded, %d failed, %d canceled.",
	test:         "Alerts from nodemend reach this receiver. Nothing is wrong, and there is nothing to do.",
	outage:       "Until Redis is back, no other alert is sent and no new repair starts. Repairs under way go on.",
}

var chinese = words{
	title: func(reason api.Reason) string { return rowOf(reason).Chinese },
	keepers: map[parts.Keeper]string{
		parts.Nobody: "尚无人接手", parts.Person: "由 %s 接管", parts.Service: "由服务 %s 处理", parts.Cloud: "由云平台处理",
	},
	outcomes: map[api.Phase]string{api.Succeeded: "修复计划已成功", api.Failed: "修复计划已失败", api.Canceled: "修复计划已取消"},
	someone:  "人工", ticket: "工单 %s", cost: "已损失 %d GPU 小时",
	effects: map[advice.Move]string{
		advice.Approve:      "查看该步骤的影响，确认后执行",
		advice.Retry:        "重新尝试修复",
		advice.Cancel:       "放弃修复：不经验证即解除 nodemend 的封锁，故障交由人工处理",
		advice.Hold:         "人工接管节点：保持封锁，不占用修复名额",
		advice.Release:      "验证节点并恢复调度",
		advice.Dismiss:      "确认故障已消除，例如人工修复后未重启",
		advice.Rebaseline:   "确认节点当前的设备数量无误，例如有意减少了 GPU",
		advice.Resume:       "恢复已暂停的策略",
		advice.OverrideFuse: "在熔断状态下放行修复一小时",
		advice.Why:          "查看故障依据和节点正在等待什么",
		advice.Status:       "查看节点池，以及占用修复名额的节点",
		advice.Now:          "不再等待维护窗口或更合适的时机，立即开始",
		advice.Doctor:       "检查 nodemend 对集群、Redis 和云的访问",
	},
	steps: map[api.Step]string{
		api.StepCordon: "封锁", api.StepDrain: "排水", api.StepRepair: "修复", api.StepUncordon: "解除封锁",
		api.StepPreflight: "检查", api.StepQueue: "排队", api.StepVerify: "验证", api.StepHold: "人工接管",
	},

	colon: "：", comma: "，", dash: " - ", remark: "%s（%s）",
	needed:      "【需要处理】%s",
	stillNeeded: "【需要处理】%s，已等待 %s",
	settled:     "%s（%s，现已无需处理）", earlier: "此前",
	fault: "故障 %s", pool: "节点池 %s",
	digest: "合并通知：涉及 %d 个节点，其中 %d 个等待人工处理", since: "自 %s 起",
	more:    "查看单个节点的详情和可用命令：nodemend why NODE",
	waiting: "等待人工处理", unschedulable: "仍不可调度", pools: "节点池",
	nobodyNeeded: "没有节点需要人工处理。",
	andMore:      "另有 %d 项：nodemend status",
	poolCounts:   "故障 %d/%d，修复名额已用 %d/%d，排队 %d",
	ended:        "自 %s 起结束的修复计划：成功 %d，失败 %d，取消 %d。",
	test:         "此接收方可以收到 nodemend 的告警。没有发生故障，无需处理。",
	outage:       "Redis 恢复之前，不会发送其他告警，也不会开始新的修复。进行中的修复不受影响。",
}

func rowOf(reason api.Reason) *reasons.Row { return cmp.Or(ownReasons[reason], reasons.Of(reason)) }

// ownReasons are in no record.
var ownReasons = map[api.Reason]*reasons.Row{
	AlertsMissed:     {Title: "some alerts were missed", Chinese: "部分告警未能发出"},
	RedisUnavailable: {Title: "Redis is unavailable", Chinese: "Redis 不可用"},
	PoolSummary:      {Title: "Summary", Chinese: "节点池汇总"},
	TestAlert:        {Title: "Test alert", Chinese: "测试告警"},
}
