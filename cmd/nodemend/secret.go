package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/pflag"
)

const maxSecretBytes = 64 << 10

// secret is a flag with a twin that names a file, since other users can read a command line.
type secret struct{ name, value, file string }

func (s *secret) addTo(flags *pflag.FlagSet, name, usage string) {
	s.name = name
	flags.StringVar(&s.value, name, "", usage)
	flags.StringVar(&s.file, name+"-file", "", "`path` of a file that holds the value of --"+name)
}

func (s *secret) read() (string, error) {
	switch {
	case s.file == "":
		return strings.TrimSpace(s.value), nil
	case s.value != "":
		return "", usagef("both --%s and --%[1]s-file are set, by flag or variable; keep one", s.name)
	}
	return readSecret("--"+s.name+"-file", s.file)
}

func readSecret(setting, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		// Not the path: the secret itself may have been put there by mistake.
		return "", fmt.Errorf("cannot open the file that %s names: %w", setting, unwrapPath(err))
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSecretBytes+1))
	value := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", setting, err)
	case len(content) > maxSecretBytes:
		return "", fmt.Errorf("%s: %s is over 64 KiB; it should hold one line", setting, path)
	case value == "":
		return "", fmt.Errorf("%s: %s is empty; put the value in it", setting, path)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return "", fmt.Errorf("%s: %s must hold one line of text; save it as UTF-8, with nothing else", setting, path)
	}
	return value, nil
}

func unwrapPath(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err
	}
	return err
}
