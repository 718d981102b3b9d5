// Package textfile reads the files that people name on the command line.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 32 << 20

// Open reads a file, or stdin for "-". It also returns what errors should call it.
func Open(path string, stdin io.Reader) (name string, text []byte, err error) {
	if path == "-" {
		text, err = Read("stdin", stdin)
		return "stdin", text, err
	}
	in, err := os.Open(path)
	if err != nil {
		return path, nil, err
	}
	defer in.Close()
	text, err = Read(path, in)
	return path, text, err
}

// Read returns UTF-8, from that or from UTF-16 with a byte order mark.
func Read(name string, in io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxBytes>>20)
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8, or UTF-16 with a byte order mark; save the file as UTF-8",
				name, number)
		}
	}
	return text, nil
}
