package notify

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/text/userfile"
)

type configFile struct {
	Cluster      string          `json:"cluster"`
	Language     Language        `json:"language"`
	TimeZone     string          `json:"timeZone"`
	SummaryTimes []TimeOfDay     `json:"summaryTimes"`
	RemindEvery  time.Duration   `json:"remindEvery"`
	EveryStep    bool            `json:"everyStep"`
	Receivers    []receiverEntry `json:"receivers"`
}

type receiverEntry struct {
	Name        string     `json:"name"`
	Kind        Kind       `json:"kind"`
	URL         Secret     `json:"url"`
	URLFile     string     `json:"urlFile"`
	URLEnv      string     `json:"urlEnv"`
	Secret      Secret     `json:"secret"`
	SecretFile  string     `json:"secretFile"`
	SecretEnv   string     `json:"secretEnv"`
	Language    Language   `json:"language"`
	Alerts      []topicKey `json:"alerts"`
	Pools       []string   `json:"pools"`
	MinSeverity Severity   `json:"minSeverity"`
	EveryStep   *bool      `json:"everyStep"`
	Mention     []string   `json:"mention"`
}

type topicKey api.Topic

func (t *topicKey) UnmarshalText(raw []byte) error {
	topic, err := choose(string(raw), []api.Topic{api.TopicCloud, api.TopicGPU, api.TopicPlan, api.TopicSummary})
	*t = topicKey(topic)
	return err
}

const (
	maxMentions    = 10
	maxSecretBytes = 8 << 10
)

var (
	nameLetters  = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]*$`)
	mentionID    = regexp.MustCompile(`^\+?[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

const plainNameRule = "must be at most 63 letters, digits, spaces, dots, dashes and underscores"

// isPlainName counts by itself: a counted repeat of Unicode classes is slow to compile, at every function's start.
func isPlainName(name string) bool {
	return utf8.RuneCountInString(name) <= 63 && nameLetters.MatchString(name)
}

// fileReader gathers every problem of a file, so that one run shows them all.
type fileReader struct {
	dir      string
	problems userfile.Problems
	// settled holds the settings that earlier documents have made.
	settled map[string]*userfile.Value
}

func (f *fileReader) refuse(at *userfile.Value, format string, args ...any) {
	f.problems = append(f.problems, at.Problem(format, args...))
}

// readFile also returns the file's defaults for a receiver, which those from flags take.
func readFile(path string) (Config, Receiver, error) {
	documents, err := userfile.Read(path, os.Stdin)
	if err != nil {
		return Config{}, Receiver{}, err
	}
	// Documents add up, so that each team can keep its receivers in its own.
	var file configFile
	var config Config
	var everyStep []*bool
	reader := fileReader{dir: filepath.Dir(path), settled: map[string]*userfile.Value{}}
	for _, document := range documents {
		file.Receivers = nil
		if err := document.Decode(&file); err != nil {
			return Config{}, Receiver{}, err
		}
		reader.settings(document, &file, &config)
		for i, at := range document.Get("receivers").Items() {
			receiver := reader.receiver(at, &file.Receivers[i])
			if receiver.Name != "" && slices.ContainsFunc(config.Receivers, func(r Receiver) bool { return r.Name == receiver.Name }) {
				reader.refuse(at.Get("name"), "another receiver has this name; each needs its own")
			}
			config.Receivers, everyStep = append(config.Receivers, receiver), append(everyStep, file.Receivers[i].EveryStep)
		}
	}
	for i := range config.Receivers {
		config.Receivers[i].Language = cmp.Or(config.Receivers[i].Language, file.Language)
		config.Receivers[i].EveryStep = *cmp.Or(everyStep[i], &file.EveryStep)
	}
	return config, Receiver{Language: file.Language, EveryStep: file.EveryStep}, reader.problems.Err()
}

func (f *fileReader) settings(document *userfile.Value, file *configFile, config *Config) {
	for _, field := range document.Children {
		if first := f.settled[field.Key]; first != nil && field.Key != "receivers" && !bytes.Equal(first.JSON(), field.JSON()) {
			f.refuse(field, "is already set on line %d, and holds for the whole file; remove one of the two", first.Line)
		}
		f.settled[field.Key] = field
	}
	config.Cluster, config.SummaryAt, config.RemindEvery = file.Cluster, file.SummaryTimes, file.RemindEvery
	if at := document.Get("cluster"); at.Str() != "" && !isPlainName(file.Cluster) {
		f.refuse(at, plainNameRule)
	}
	if at := document.Get("summaryTimes"); at != nil && len(file.SummaryTimes) == 0 {
		f.refuse(at, "is empty; to turn the summary off, leave it out of each receiver's alerts")
	}
	if at := document.Get("remindEvery"); at != nil && file.RemindEvery < time.Minute {
		f.refuse(at, "must be at least 1m")
	}
	if at := document.Get("timeZone"); at != nil {
		var err error
		if config.Zone, err = time.LoadLocation(file.TimeZone); err != nil {
			f.refuse(at, "must be a zone's name in the IANA database, such as Asia/Shanghai or UTC")
		}
	}
}

func (f *fileReader) receiver(at *userfile.Value, entry *receiverEntry) Receiver {
	receiver := Receiver{
		Name: entry.Name, Kind: entry.Kind, Language: entry.Language, Pools: entry.Pools, MinSeverity: entry.MinSeverity,
	}
	if entry.Kind == "" {
		f.refuse(at, "needs a kind: one of %s", oneOf(kinds()))
		return receiver
	}
	if entry.Name != "" && !isPlainName(entry.Name) {
		f.refuse(at.Get("name"), plainNameRule)
	}

	var from *userfile.Value
	if receiver.URL, from = f.secret(at, "url"); from == nil {
		f.refuse(at, "needs url, urlFile or urlEnv")
	} else if _, err := parseURL(receiver.URL); err != nil && receiver.URL != "" {
		f.refuse(from, "%v", err)
	}
	if receiver.Secret, from = f.secret(at, "secret"); from != nil && !channels[entry.Kind].takesSecret {
		f.refuse(from, "%s has no signing: its URL is its only secret; remove this field", entry.Kind)
	}

	for _, topic := range entry.Alerts {
		receiver.Topics = append(receiver.Topics, api.Topic(topic))
	}
	for _, key := range []string{"alerts", "pools"} {
		if list := at.Get(key); list != nil && len(list.Items()) == 0 {
			f.refuse(list, "is empty, so nothing would be sent; remove it to get everything")
		}
	}
	for _, pool := range at.Get("pools").Items() {
		if pool.Str() == "" || strings.ContainsAny(pool.Str(), "*, ") {
			f.refuse(pool, "must be the exact name of one policy, one pool, or policy/pool")
		}
	}
	if entry.EveryStep != nil && !*entry.EveryStep && channels[entry.Kind].chat == nil {
		f.refuse(at.Get("everyStep"), "only a chat can do without the steps; remove this field, and narrow the rest with minSeverity")
	}
	receiver.Mention = f.mentions(at.Get("mention"), entry.Kind)
	return receiver
}

func (f *fileReader) mentions(list *userfile.Value, kind Kind) []string {
	var ids []string
	for _, item := range list.Items() {
		id := strings.TrimPrefix(item.Str(), "@")
		if !mentionID.MatchString(id) {
			f.refuse(item, "must be a member's id, a mobile number, or all")
		}
		ids = append(ids, id)
	}
	switch {
	case len(ids) > 0 && channels[kind].chat == nil:
		f.refuse(list, "only a chat can mention people; remove this field")
	case len(ids) > maxMentions:
		f.refuse(list, "has %d entries, and the limit is %d", len(ids), maxMentions)
	}
	return ids
}

// secret reads whichever of key, keyFile and keyEnv is set, and returns that field too.
func (f *fileReader) secret(receiver *userfile.Value, key string) (Secret, *userfile.Value) {
	var value string
	var from *userfile.Value
	for _, source := range []struct {
		suffix string
		read   func(string) (string, error)
	}{
		{"", func(literal string) (string, error) { return literal, nil }},
		{"File", f.fromFile},
		{"Env", fromEnvironment},
	} {
		field := receiver.Get(key + source.suffix)
		if field == nil {
			continue
		}
		if from != nil {
			f.refuse(field, "%s is set too; keep one of the two", from.Key)
			continue
		}
		from = field
		raw, err := source.read(field.Str())
		value = strings.TrimSpace(raw)
		switch {
		case err != nil:
			f.refuse(field, "%v", err)
		case value == "":
			f.refuse(field, "gives an empty value")
		case text.Clean(value, maxSecretBytes) != value:
			value = ""
			f.refuse(field, "must give one line of UTF-8 text, of at most 8 KiB")
		}
	}
	return Secret(value), from
}

func (f *fileReader) fromFile(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.dir, path)
	}
	return userfile.Secret(path)
}

func fromEnvironment(name string) (string, error) {
	if !variableName.MatchString(name) {
		return "", errors.New("must be the name of an environment variable, without a $")
	}
	value, set := os.LookupEnv(name)
	if !set {
		return "", errors.New("that environment variable is not set")
	}
	return value, nil
}
