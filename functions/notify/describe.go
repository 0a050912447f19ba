package notify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/shared/text"
)

// Describe says when summaries and reminders go out.
func (c Config) Describe() string {
	c = c.withDefaults()
	var times []string
	for _, at := range c.SummaryAt {
		times = append(times, fmt.Sprintf("%02d:%02d", at.Hour, at.Minute))
	}
	line := fmt.Sprintf("Summaries at %s (%s), reminders every %s", text.List(times, 24), c.Zone, text.Duration(c.RemindEvery))
	if c.Cluster != "" {
		line += ", for the cluster " + c.Cluster
	}
	return line + "."
}

// Describe says what the receiver gets. It shows no secret.
func (r *Receiver) Describe() string {
	facts := []string{
		"alerts: " + cmp.Or(oneOf(r.Topics), "all"),
		"pools: " + text.Clean(cmp.Or(oneOf(r.Pools), "all"), maxMessageBytes),
		"severity: " + string(cmp.Or(r.MinSeverity, Info)) + " and above",
		"language: " + string(cmp.Or(r.Language, English)),
	}
	if r.brief() {
		facts = append(facts, "of a plan: its start and its end")
	}
	if len(r.Mention) > 0 {
		facts = append(facts, "mentions: "+oneOf(r.Mention))
	}
	if r.Secret != "" {
		facts = append(facts, "with a secret")
	}
	return strings.Join(facts, "; ")
}
