package notify

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
)

// Config says who is told what. The zero value of each field is its default.
type Config struct {
	Receivers []Receiver
	// Cluster names the cluster in every alert.
	Cluster string
	// RemindEvery is the time between reminders of what needs a person. Default: 15 minutes.
	RemindEvery time.Duration
	// SummaryAt are the times of the summary. Default: 10:00 and 18:00.
	SummaryAt []TimeOfDay
	// Zone is the zone of those times, and of the times in messages. Default: UTC.
	Zone *time.Location
	// Transport reaches the receivers. Default: http.DefaultTransport.
	Transport http.RoundTripper
	// Notebook, if set, keeps an empty Redis from repeating alerts.
	Notebook Notebook
	// OnDelivery, if set, is told the outcome of each attempt to send a message.
	OnDelivery func(receiver string, err error)
}

func (c Config) withDefaults() Config {
	c.RemindEvery = cmp.Or(c.RemindEvery, 15*time.Minute)
	c.Zone = cmp.Or(c.Zone, time.UTC)
	if len(c.SummaryAt) == 0 {
		c.SummaryAt = []TimeOfDay{{Hour: 10}, {Hour: 18}}
	}
	return c
}

// Receiver is one place to which alerts go.
type Receiver struct {
	// Name keys what Redis remembers of the receiver, so its URL can change without loss.
	Name string
	Kind Kind
	URL  Secret
	// Secret signs messages to DingTalk and Feishu, and is the bearer token of a webhook or Alertmanager.
	Secret   Secret
	Language Language
	// Topics, if set, are the only kinds of alert that it gets.
	Topics []api.Topic
	// Pools, if set, are the only ones that it hears of: a policy, a pool, or policy/pool.
	Pools []string
	// MinSeverity, if set, keeps out lesser alerts, except the summary.
	MinSeverity Severity
	// EveryStep tells a chat of each step of a plan as it happens. Other receivers always are.
	EveryStep bool
	// Mention lists who is called when a person is needed.
	Mention []string
}

func (r *Receiver) wantsTopic(topic api.Topic) bool {
	return len(r.Topics) == 0 || slices.Contains(r.Topics, topic)
}

func (r *Receiver) wantsPool(key string) bool {
	policy, pool, _ := strings.Cut(key, "/")
	return len(r.Pools) == 0 || slices.ContainsFunc(r.Pools, func(p string) bool { return p == key || p == policy || p == pool })
}

func (r *Receiver) wants(n *Notice) bool {
	return r.wantsTopic(n.Topic) && r.wantsPool(n.Pool) && n.Severity.rank() >= r.MinSeverity.rank()
}

// Secret is text that prints as a placeholder.
type Secret string

const hidden = "[hidden]"

func (Secret) String() string { return hidden }

// MarshalText keeps the secret out of structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// TimeOfDay is a time on the clock, written as 18:00.
type TimeOfDay struct{ Hour, Minute int }

// UnmarshalText reads 9:30, 09:30 or 09:30:00.
func (t *TimeOfDay) UnmarshalText(raw []byte) error {
	for _, layout := range []string{"15:04", "15:04:00"} {
		if at, err := time.Parse(layout, string(raw)); err == nil {
			*t = TimeOfDay{at.Hour(), at.Minute()}
			return nil
		}
	}
	return errors.New("must be a time on the 24-hour clock, such as 09:30 or 18:00")
}

// maxReceivers bounds the work of one pass.
const maxReceivers = 32

// Load reads the config file, if path names one, and adds a receiver for each
// flag of the form KIND=URL. No error quotes a URL or a secret.
func Load(flags []string, path string) (Config, error) {
	var config Config
	var defaults Receiver
	if path != "" {
		var err error
		if config, defaults, err = readFile(path); err != nil {
			return Config{}, err
		}
	}
	for i, flag := range flags {
		receiver, err := parseFlag(flag)
		if err != nil {
			return Config{}, fmt.Errorf("--notify (%d of %d): %w", i+1, len(flags), err)
		}
		receiver.Language, receiver.EveryStep = defaults.Language, defaults.EveryStep
		config.Receivers = append(config.Receivers, receiver)
	}
	if len(config.Receivers) > maxReceivers {
		return Config{}, fmt.Errorf("there are %d receivers, and the limit is %d", len(config.Receivers), maxReceivers)
	}
	nameByKind(config.Receivers)
	return config, nil
}

// ordinaryWord is too short and plain to be a token, and so can be quoted.
var ordinaryWord = regexp.MustCompile(`^[a-z]{1,12}$`)

func parseFlag(flag string) (Receiver, error) {
	word, address, found := strings.Cut(strings.TrimSpace(flag), "=")
	if !found || strings.ContainsAny(word, ":/") {
		return Receiver{}, fmt.Errorf("write KIND=URL, where KIND is one of %s", oneOf(kinds()))
	}
	kind, err := choose(strings.TrimSpace(word), kinds())
	if err != nil {
		if ordinaryWord.MatchString(word) {
			return Receiver{}, fmt.Errorf("KIND (here %q) %w", word, err)
		}
		return Receiver{}, fmt.Errorf("KIND %w", err)
	}
	receiver := Receiver{Kind: kind, URL: Secret(strings.TrimSpace(address))}
	if _, err := parseURL(receiver.URL); err != nil {
		return Receiver{}, err
	}
	return receiver, nil
}

// nameByKind names the nameless: slack, slack-2 and so on.
func nameByKind(receivers []Receiver) {
	for i := range receivers {
		for n := 1; receivers[i].Name == ""; n++ {
			name := string(receivers[i].Kind)
			if n > 1 {
				name = fmt.Sprintf("%s-%d", name, n)
			}
			if !slices.ContainsFunc(receivers, func(r Receiver) bool { return r.Name == name }) {
				receivers[i].Name = name
			}
		}
	}
}

var blankOrVariable = regexp.MustCompile(`\s|\$[{(]`)

// parseURL drops url.Parse's error, which quotes the URL.
func parseURL(address Secret) (*url.URL, error) {
	if blankOrVariable.MatchString(string(address)) {
		return nil, errors.New("the URL holds white space or a variable that was not expanded")
	}
	u, err := url.Parse(string(address))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return nil, errors.New("the URL must begin with https:// or http:// and a host")
	}
	return u, nil
}

// choose finds word among the choices, ignoring case. Its error doesn't quote
// the word, which may be a secret in the wrong place.
func choose[T ~string](word string, choices []T) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = string(choice); strings.EqualFold(word, names[i]) {
			return choice, nil
		}
	}
	if near, ok := text.Nearest(word, names); ok {
		return "", fmt.Errorf("is not known; did you mean %q?", near)
	}
	return "", fmt.Errorf("must be one of %s", oneOf(choices))
}

func oneOf[T ~string](choices []T) string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return strings.Join(names, ", ")
}
