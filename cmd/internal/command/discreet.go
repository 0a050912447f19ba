package command

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nodemend/nodemend/shared/text"
)

// One slip on a command line puts a secret where a name belongs, and an error ends up in a log or a chat.

// Hidden stands for a word that may be a secret.
const Hidden = "[hidden]"

var (
	// plainWord is too short and plain to be a secret.
	plainWord = regexp.MustCompile(`^[a-z]{0,7}$`)
	// keyShape is that of hex and base64. It can also be a name, so it is hidden and not refused.
	keyShape  = regexp.MustCompile(`^[\w+][\w+/]{23,}=*$`)
	flagShape = regexp.MustCompile(`^--[a-z-]+=`)
	urlShape  = regexp.MustCompile(`[a-zA-Z][a-zA-Z+]*://.*`)
)

// takesAnything are the flags whose value may be a URL, and which no error repeats.
var takesAnything = []string{"redis", "notify", "repair-service", "push-token", "repair-service-token", "cloud-endpoint", "reason", "ticket"}

// typed is one argument, or one value of a flag or its variable.
type typed struct{ place, word string }

func typedWords(cmd *cobra.Command) []typed {
	var all []typed
	for i, word := range cmd.Flags().Args() {
		all = append(all, typed{fmt.Sprint("argument ", i+1), word})
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(takesAnything, flag.Name) {
			all = append(all, typed{"--" + flag.Name, flag.Value.String()})
		}
	})
	return all
}

// refuseMisplaced stops a secret before it is taken for a name, which errors repeat in parts and the API server logs.
func refuseMisplaced(cmd *cobra.Command) error {
	for _, t := range typedWords(cmd) {
		switch {
		case flagShape.MatchString(t.word):
			return fmt.Errorf("%s is another flag, so a value may be missing", t.place)
		case mayHoldKey(urlShape.FindString(t.word)):
			return fmt.Errorf("%s is a URL, which doesn't belong there; a receiver is --notify KIND=URL, with no space", t.place)
		}
	}
	return nil
}

// mayHoldKey is false for a bare server, after which a context may be named.
func mayHoldKey(address string) bool {
	u, err := url.Parse(address)
	return address != "" && (err != nil || strings.TrimSuffix(address, "/") != u.Scheme+"://"+u.Host)
}

// LooksLikeKey reports whether a word has the shape of a token or an access key.
func LooksLikeKey(word string) bool {
	return keyShape.MatchString(word) && strings.ContainsAny(word, "0123456789")
}

// HideKeys takes out of a message each typed word that looks like a key.
func HideKeys(cmd *cobra.Command, message string) string {
	for _, t := range typedWords(cmd) {
		if LooksLikeKey(t.word) {
			message = strings.ReplaceAll(message, strings.TrimRight(t.word, "="), Hidden)
		}
	}
	return message
}

// hideQuoted takes out of a usage error each typed word that it quotes, unless that is plain or a slip for a command.
func hideQuoted(cmd *cobra.Command, message string) string {
	for _, t := range typedWords(cmd) {
		if _, slip := text.Nearest(t.word, commandNames(cmd)); !slip {
			message = strings.ReplaceAll(message, strconv.Quote(t.word), strconv.Quote(ifPlain(t.word)))
		}
	}
	return message
}

func ifPlain(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return Hidden
}

// rewordFlagError replaces the errors of pflag, which quote whatever was typed.
func rewordFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("invalid argument %q for --%s: %s", ifPlain(invalid.GetValue()), invalid.GetFlag().Name, wanted(invalid.GetFlag(), err))
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("flag needs an argument: --%s", missing.GetFlag().Name)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	switch {
	case !ok:
		return errors.New("bad flag syntax: write --NAME VALUE or --NAME=VALUE")
	case unknown.GetSpecifiedShortnames() != "":
		return fmt.Errorf("unknown flag: -%s (a long name takes two dashes)", unknown.GetSpecifiedName())
	}
	return unknownFlag(cmd, unknown.GetSpecifiedName())
}

func unknownFlag(cmd *cobra.Command, name string) error {
	var known []string
	// glued is the flag whose value may follow it with no space.
	glued := ""
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if known = append(known, flag.Name); strings.HasPrefix(name, flag.Name) {
			glued = flag.Name
		}
	})
	if near, ok := text.Nearest(name, known); ok {
		return fmt.Errorf("unknown flag: --%s (did you mean --%s?)", name, near)
	}
	if glued != "" {
		return fmt.Errorf("unknown flag: --%s (did you mean --%s?)", Hidden, glued)
	}
	if slices.ContainsFunc(strings.Split(name, "-"), func(word string) bool { return !flagWord.MatchString(word) }) {
		name = Hidden
	}
	return fmt.Errorf("unknown flag: --%s", name)
}

// flagWord is a part of a name such as --all-namespaces.
var flagWord = regexp.MustCompile(`^[a-z]{1,10}$`)

// wanted says what a flag takes, given the error of setting it. The causes that strconv and time give quote the value.
func wanted(flag *pflag.Flag, err error) string {
	switch flag.Value.Type() {
	case "bool":
		return "write true or false"
	case "duration":
		return "write a duration, such as 30s or 2h"
	case "format":
		return errors.Unwrap(err).Error()
	}
	return "write a value of the type " + flag.Value.Type()
}
