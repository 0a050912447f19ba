package userfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// toUTF8 returns the text with plain line ends and no byte order marks.
func toUTF8(name string, content []byte) (string, error) {
	source := string(content)
	if order := utf16Order(content); order != nil {
		if len(content)%2 != 0 {
			return "", Problem{File: name, Message: "the file is UTF-16 but ends in half a character; save it as UTF-8"}
		}
		units := make([]uint16, len(content)/2)
		for i := range units {
			units[i] = order.Uint16(content[2*i:])
		}
		source = string(utf16.Decode(units))
	}
	// DOS tools end a file with Ctrl-Z, and files that were joined have a mark at each seam.
	source = lineEnds.Replace(strings.TrimRight(source, "\x1a\x00"))
	source = strings.ReplaceAll(strings.TrimLeft(source, byteOrderMark), "\n"+byteOrderMark, "\n")
	for i, line := range strings.Split(source, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", Problem{File: name, Line: i + 1, Message: "this line is neither UTF-8 nor UTF-16 text; save the file as UTF-8"}
		}
	}
	return source, nil
}

// utf16Order knows UTF-16 by its mark, or by the zero byte in a first character that is ASCII.
func utf16Order(content []byte) binary.ByteOrder {
	switch {
	case len(content) < 2:
		return nil
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}), content[0] != 0 && content[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}), content[0] == 0 && content[1] != 0:
		return binary.BigEndian
	}
	return nil
}
