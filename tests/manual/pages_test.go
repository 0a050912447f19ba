package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

// snippet is a fenced block, or code within a line.
type snippet struct {
	page, text string
	// language is a block's, which may be empty.
	language string
	inline   bool
}

type page struct {
	path string
	// prose is without the fenced blocks.
	prose    string
	snippets []snippet
}

var (
	fence      = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	inlineCode = regexp.MustCompile("`([^`]+)`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(append([]string{root}, path...)...))
	require.NoError(t, err)
	return string(content)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, root+"/")
	}
	return paths
}

func readPage(t *testing.T, path string) page {
	content := readFile(t, path)
	p := page{path: path, prose: fence.ReplaceAllString(content, "")}
	for _, block := range fence.FindAllStringSubmatch(content, -1) {
		p.snippets = append(p.snippets, snippet{page: path, language: block[1], text: block[2]})
	}
	for _, code := range inlineCode.FindAllStringSubmatch(p.prose, -1) {
		p.snippets = append(p.snippets, snippet{page: path, text: strings.ReplaceAll(code[1], "\n", " "), inline: true})
	}
	return p
}

func pages(t *testing.T) []page {
	var all []page
	for _, path := range append([]string{"README.md", "CHANGELOG.md"}, glob(t, "docs/*.md")...) {
		all = append(all, readPage(t, path))
	}
	return all
}

func snippets(t *testing.T) []snippet {
	var all []snippet
	for _, p := range pages(t) {
		all = append(all, p.snippets...)
	}
	return all
}

// command is one program with its arguments, as a shell would split them.
type command struct {
	snippet
	words []string
}

var shellToken = regexp.MustCompile(`#.*|[|&;\n]+|> *\S+|(?:"[^"]*"|'[^']*'|[^\s|&;])+`)

// commandsOf finds a program's command lines in shell blocks, behind a prompt, and within lines.
func commandsOf(t *testing.T, program string) []command {
	var all []command
	for _, s := range snippets(t) {
		script := strings.ReplaceAll(s.text, "\\\n", " ")
		if !s.inline && s.language != "sh" {
			script = strings.Join(regexp.MustCompile(`(?m)^(\$ |nodemend ).*$`).FindAllString(script, -1), "\n")
		}
		var words []string
		for _, token := range shellToken.FindAllString(script+"\n", -1) {
			switch {
			case token == "$", strings.ContainsAny(token[:1], "#>"):
			case strings.ContainsAny(token[:1], "|&;\n"):
				if len(words) > 1 && strings.TrimPrefix(words[0], "bin/") == program {
					all = append(all, command{s, words[1:]})
				}
				words = nil
			default:
				words = append(words, strings.NewReplacer(`"`, "", "'", "").Replace(token))
			}
		}
	}
	require.NotEmpty(t, all, "the manual shows no %s", program)
	return all
}

func (c command) String() string { return c.page + ": " + strings.Join(c.words, " ") }

func (p page) anchors() []string {
	var slugs []string
	for _, title := range heading.FindAllStringSubmatch(p.prose, -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return slugs
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, p := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(p.prose, -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(found[1], "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			_, err := os.Stat(filepath.Join(root, target))
			if assert.NoError(t, err, p.path) && anchor != "" {
				assert.Contains(t, readPage(t, target).anchors(), anchor, "%s links to %s", p.path, found[1])
			}
		}
	}
}

func TestEveryMakeTargetAndVariableExists(t *testing.T) {
	makefile := readFile(t, "Makefile")
	for _, c := range commandsOf(t, "make") {
		for _, word := range c.words {
			if variable, _, sets := strings.Cut(word, "="); sets {
				assert.True(t, regexp.MustCompile(`\b`+regexp.QuoteMeta(variable)+`\b`).MatchString(makefile), "%s: no variable %s", c, variable)
				break // Its value may have spaces.
			}
			assert.True(t, strings.Contains(makefile, "\n"+word+":"), "%s: no target %s", c, word)
		}
	}
}

func TestEveryFileThatKubectlAppliesExists(t *testing.T) {
	for _, c := range commandsOf(t, "kubectl") {
		for i, word := range c.words[1:] {
			if strings.Contains(word, "/releases/") {
				assert.Contains(t, readFile(t, "tools/release.sh"), "wrote "+filepath.Base(word)+"\n", c.String())
			} else if c.words[i] == "-f" && strings.Contains(word, "/") {
				_, err := os.Stat(filepath.Join(root, word))
				assert.NoError(t, err, c.String())
			}
		}
	}
}
