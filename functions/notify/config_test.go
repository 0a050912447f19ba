package notify

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
)

func loadText(t *testing.T, content string, flags ...string) (Config, error) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"alerts.yaml": content, "url": "\ufeffhttps://robot.test/SECRET\r\n", "two-lines": "SECRET\nSECRET",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return Load(flags, filepath.Join(dir, "alerts.yaml"))
}

func TestTheExampleFile(t *testing.T) {
	t.Setenv("ON_CALL_URL", "https://robot.test/SECRET")
	t.Setenv("ON_CALL_SECRET", "SECRET\n")
	t.Setenv("TRAINING_URL", "https://slack.test/SECRET")
	config, err := Load(nil, "../../config/alerts/example.yaml")
	require.NoError(t, err)
	assert.Equal(t, "Summaries at 10:00 and 18:00 (Asia/Shanghai), reminders every 15m, for the cluster gpu-prod.", config.Describe())
	news := []api.Topic{api.TopicCloud, api.TopicGPU, api.TopicPlan}
	assert.Equal(t, []Receiver{
		{
			Name: "on-call", Kind: DingTalk, URL: "https://robot.test/SECRET", Secret: "SECRET",
			Language: Chinese, MinSeverity: Critical, Mention: []string{"all"},
		},
		{Name: "training-team", Kind: Slack, URL: "https://slack.test/SECRET", Language: English, Topics: news, Pools: []string{"training"}},
		{Name: "alertmanager", Kind: Alertmanager, URL: "http://alertmanager.monitoring:9093", Language: English, Topics: news, MinSeverity: Warning},
	}, config.Receivers)

	logged, err := json.Marshal(config.Receivers)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%s %+v %s", logged, config, config.Receivers[0].Describe()), "SECRET")
}

func TestFlagsAndDocumentsAddUp(t *testing.T) {
	config, err := loadText(t, `
receivers: [{kind: Slack, urlFile: url, mention: ["@U01", 013800]}]
---
language: zh_CN
summaryTimes: [9:30, 18:00:00]
remindEvery: 1d
receivers: [{kind: feishu, name: slack-2, url: "https://a.test"}]
`, "slack=https://b.test/?a=1,b=2")
	require.NoError(t, err)
	assert.Equal(t, []Receiver{
		{Name: "slack", Kind: Slack, URL: "https://robot.test/SECRET", Language: Chinese, Mention: []string{"U01", "013800"}},
		{Name: "slack-2", Kind: Feishu, URL: "https://a.test", Language: Chinese},
		{Name: "slack-3", Kind: Slack, URL: "https://b.test/?a=1,b=2", Language: Chinese},
	}, config.Receivers)
	assert.Equal(t, []TimeOfDay{{9, 30}, {18, 0}}, config.SummaryAt)
	assert.Equal(t, 24*time.Hour, config.RemindEvery)
}

func TestABadFlagIsExplainedAndNotQuoted(t *testing.T) {
	for flag, want := range map[string]string{
		"https://robot.test/?token=SECRET":   "write KIND=URL, where KIND is one of alertmanager, dingtalk,",
		"SECRET":                             "write KIND=URL",
		"dingtak=https://robot.test/SECRET":  `KIND (here "dingtak") is not known; did you mean "dingtalk"?`,
		"SECRET=https://robot.test/":         "KIND must be one of",
		"slack=robot.test/SECRET":            "must begin with https://",
		"slack=https://robot.test:SECRET/":   "must begin with https://",
		"slack=https://robot.test/${SECRET}": "a variable that was not expanded",
		"slack=":                             "must begin with https://",
	} {
		_, err := Load([]string{flag}, "")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
	_, err := Load(strings.Fields(strings.Repeat("slack=https://a.test ", 33)), "")
	assert.ErrorContains(t, err, "the limit is 32")
}

func TestAMistakeInTheFileIsPlacedAndNotQuoted(t *testing.T) {
	receiver := func(fields string) string { return "receivers:\n- {" + fields + "}" }
	valid := func(fields string) string { return receiver("kind: dingtalk, urlFile: url, " + fields) }
	for content, want := range map[string]string{
		"timeZone: Beijing":    "alerts.yaml:1: timeZone: must be a zone's name",
		"summaryTimes: [6pm]":  "summaryTimes[0]: must be a time on the 24-hour clock",
		"summaryTimes: []":     "to turn the summary off",
		"remindEvery: 15":      "must be a duration",
		"remindEvery: 0s":      "must be at least 1m",
		"language: de":         "must be one of en, zh",
		"cluster: <!channel>":  "must be at most 63 letters",
		receiver("name: a"):    "alerts.yaml:2: receivers[0]: needs a kind",
		receiver("kind: slak"): `did you mean "slack"?`,

		receiver("kind: slack"):                                       "needs url, urlFile or urlEnv",
		receiver("kind: slack, url: SECRET"):                          "url: the URL must begin with",
		receiver("kind: slack, urlFile: 'https://robot.test/SECRET'"): "urlFile: cannot read the file",
		receiver("kind: slack, urlFile: ."):                           "is a directory",
		receiver("kind: slack, urlEnv: $SECRET"):                      "without a $",
		receiver("kind: slack, urlEnv: NO_SUCH_SECRET"):               "that environment variable is not set",
		receiver("kind: slack, urlFile: url, secret: SECRET"):         "slack has no signing",
		receiver("kind: webhook, urlFile: url, mention: [all]"):       "only a chat can mention",

		valid("url: 'https://a.test/SECRET'"): "url is set too",
		valid("secretFile: two-lines"):        "must hold one line",
		valid("secret: ''"):                   "gives an empty value",
		valid("alerts: [plans]"):              `alerts[0]: is not known; did you mean "plan"?`,
		valid("alerts: []"):                   "nothing would be sent",
		valid("pools: ['train*']"):            "must be the exact name",
		valid("minSeverity: high"):            "must be one of info, warning, critical",
		valid(`mention: ['"><a']`):            "must be a member's id",
		valid("mentions: [all]"):              `did you mean "mention"?`,

		valid("name: a") + "\n---\n" + valid("name: a"): "alerts.yaml:5: receivers[0].name: another receiver has this name",
		"language: en\n---\nlanguage: zh":               "alerts.yaml:3: language: is already set on line 1",
	} {
		_, err := loadText(t, content)
		require.ErrorContains(t, err, want, content)
		assert.NotContains(t, err.Error(), "SECRET", content)
	}
}
