package notify

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/text"
)

// FuzzLoad holds that every receiver that is read has a name, a known kind and a usable URL.
func FuzzLoad(f *testing.F) {
	f.Add("language: zh\ntimeZone: UTC\nsummaryTimes: ['09:30']\nremindEvery: 5m\n---\n"+
		"receivers: [{name: a, kind: dingtalk, url: 'https://robot.test/x', secret: s, alerts: [plan], pools: [p], mention: [all], minSeverity: critical}]",
		"slack=https://slack.test/x")
	f.Fuzz(func(t *testing.T, content, flag string) {
		if strings.Contains(content, "File") || strings.Contains(content, "Env") {
			t.Skip("it would read this machine's files or environment")
		}
		config, _ := loadText(t, content, flag)
		for _, receiver := range config.Receivers {
			require.NotEmpty(t, receiver.Name)
			require.Contains(t, kinds(), receiver.Kind)
			_, err := parseURL(receiver.URL)
			require.NoError(t, err)
		}
	})
}

// FuzzInert holds that no outside text brings a tag, a mention or a link into a chat.
func FuzzInert(f *testing.F) {
	f.Add("<at user_id=\"all\">@all [x](https://a.example.com) www.b.cn \x1b[2J *b* ~~c~~", 200)
	f.Fuzz(func(t *testing.T, outside string, maxBytes int) {
		maxBytes = max(maxBytes%2000, 0)
		got := inert(outside, maxBytes)
		require.Equal(t, text.Clean(got, maxBytes), got)
		for _, markup := range []string{"<", "@", "://", "](", "*", "~~"} {
			require.NotContains(t, got, markup)
		}
	})
}
