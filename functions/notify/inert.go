package notify

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/nodemend/nodemend/shared/text"
)

// defuser replaces what chats act on even in plain text: tags, mentions, links and emphasis.
var defuser = strings.NewReplacer("<", "‹", "@", "＠", "://", "[:]//", "](", "] (", "*", "∗", "~~", "∼∼")

var dottedName = regexp.MustCompile(`[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)+`)

// labelDomains appear in the label keys of commands, which must survive pasting.
var labelDomains = []string{"nodemend.io", "kubernetes.io", "k8s.io", "nvidia.com", "alibabacloud.com"}

// inert makes outside text one line in which a chat finds nothing to act on.
// The names given, of the node and the fault, keep their dots.
func inert(s string, maxBytes int, names ...string) string {
	s = dottedName.ReplaceAllStringFunc(defuser.Replace(text.Clean(s, maxBytes)), func(name string) string {
		if slices.Contains(names, name) || !isHost(name) {
			return name
		}
		return strings.ReplaceAll(name, ".", "[.]")
	})
	return text.Clean(s, maxBytes)
}

// isHost reports whether a chat would make a link of a name. Those that
// find links end one at the first label, or part of one, that is a known domain.
func isHost(name string) bool {
	name = strings.ToLower(name)
	labels := strings.Split(name, ".")
	for _, domain := range labelDomains {
		if before, found := strings.CutSuffix("."+name, "."+domain); found {
			labels = strings.Split(strings.TrimPrefix(before, "."), ".")
		}
	}
	return labels[0] == "www" || dottedQuad.MatchString(name) || slices.ContainsFunc(labels[1:], func(label string) bool {
		return isTopLevel(label) || isTopLevel(leadingLetters.FindString(label))
	})
}

var (
	leadingLetters = regexp.MustCompile(`^[a-z]*`)
	dottedQuad     = regexp.MustCompile(`^\d{1,3}(\.\d{1,3}){3}`)
)

func isTopLevel(label string) bool {
	_, known := publicsuffix.PublicSuffix("a." + label)
	return known
}
