// Package text prepares words for people to read: it makes outside text safe
// to show, and writes durations, lists and counts the same way everywhere.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "..."

// Clean makes outside text safe for one line of a terminal, a log or an Event.
// It drops invalid UTF-8, escape sequences, and control, bidi and zero-width
// characters, and folds white space. The result has at most maxBytes bytes,
// and ends in "..." if it was cut.
func Clean(s string, maxBytes int) string {
	s = oneLine(s)
	if len(s) <= maxBytes {
		return s
	}
	if maxBytes <= len(ellipsis) {
		return ellipsis[:max(maxBytes, 0)]
	}
	end := maxBytes - len(ellipsis)
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return strings.TrimSuffix(s[:end], " ") + ellipsis
}

// Tail is like Clean but keeps the end, where a log says what went wrong.
func Tail(s string, maxBytes int) string {
	s = oneLine(s)
	if len(s) <= maxBytes {
		return s
	}
	if maxBytes <= len(ellipsis) {
		return ellipsis[:max(maxBytes, 0)]
	}
	start := len(s) - (maxBytes - len(ellipsis))
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return ellipsis + strings.TrimPrefix(s[start:], " ")
}

func oneLine(s string) string {
	var out strings.Builder
	gap := false
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		s = s[size:]
		switch {
		case r == utf8.RuneError && size == 1:
		case unicode.IsSpace(r):
			gap = out.Len() > 0
		case unicode.IsControl(r):
			s = skipSequence(r, s)
		case invisible(r):
		default:
			if gap {
				out.WriteByte(' ')
				gap = false
			}
			out.WriteRune(r)
		}
	}
	return out.String()
}

// invisible covers the bidi controls, joiners, tags and fillers that let text
// hide or read as something else.
func invisible(r rune) bool {
	return r >= utf8.RuneSelf &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// The ECMA-48 controls that begin or end a sequence.
const (
	bel = 0x07
	esc = 0x1b
	dcs = 0x90
	sos = 0x98
	csi = 0x9b
	st  = 0x9c
	osc = 0x9d
	pm  = 0x9e
	apc = 0x9f
)

// skipSequence returns s without the rest of the sequence that control began.
func skipSequence(control rune, s string) string {
	// ESC and a character from '@' to '_' spell a C1 control in seven bits.
	if control == esc && s != "" && s[0] >= '@' && s[0] <= '_' {
		control, s = rune(s[0])+0x40, s[1:]
	}
	switch control {
	case esc:
		return skipToFinal(s, '/')
	case csi:
		return skipToFinal(s, '?')
	case osc, dcs, sos, pm, apc:
		// The terminator is left for the caller to drop. A line's end counts as
		// one, so that a sequence cut short doesn't swallow a whole log.
		end := strings.IndexFunc(s, func(r rune) bool { return r == bel || r == esc || r == st || r == '\n' })
		if end < 0 {
			return ""
		}
		return s[end:]
	}
	return s
}

// skipToFinal skips parameter bytes, from space to last, and one final byte.
func skipToFinal(s string, last byte) string {
	for s != "" && s[0] >= ' ' && s[0] <= last {
		s = s[1:]
	}
	if s != "" && s[0] > last && s[0] <= '~' {
		s = s[1:]
	}
	return s
}
