package filter

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.einride.tech/aip/filtering"
)

// word is the tokens from first up to, but not including, end.
type word struct{ first, end int }

// quoteBareWords quotes both sides of each comparison. The parser would take the hyphen of node-01 for a negation, and
// forget how 1.10 was written.
func quoteBareWords(text string) string {
	return eachComparison(text, func(tokens []filtering.Token, name, value word) {
		for _, w := range []word{name, value} {
			if bare, ok := w.bare(tokens); ok {
				w.replace(tokens, bare)
			}
		}
	})
}

// ReplaceValues rewrites what a filter compares one field with. A filter that cannot be read comes back as it is.
func ReplaceValues(text, field string, replace func(string) string) string {
	return eachComparison(text, func(tokens []filtering.Token, name, value word) {
		if written, _ := name.bare(tokens); !SameName(written, field) {
			return
		}
		old, ok := value.bare(tokens)
		if value.end == value.first+1 && tokens[value.first].Type == filtering.TokenTypeString {
			old = tokens[value.first].Value
			old, ok = old[1:len(old)-1], true
		}
		if fresh := replace(old); ok && fresh != old {
			value.replace(tokens, fresh)
		}
	})
}

// eachComparison lets visit change the tokens, and puts them together again.
func eachComparison(text string, visit func(tokens []filtering.Token, name, value word)) string {
	var lexer filtering.Lexer
	var tokens []filtering.Token
	for lexer.Init(text); ; {
		token, err := lexer.Lex()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil || len(text) > maxLength {
			return text
		}
		tokens = append(tokens, token)
	}
	for at := 0; at < len(tokens); at++ {
		if tokens[at].Type.IsComparator() {
			value := wordAfter(tokens, at)
			visit(tokens, wordBefore(tokens, at), value)
			at = max(at, value.end-1)
		}
	}
	var out strings.Builder
	for _, token := range tokens {
		out.WriteString(token.Value)
	}
	return out.String()
}

func endsWord(token filtering.Token) bool {
	return slices.Contains([]filtering.TokenType{
		filtering.TokenTypeWhitespace, filtering.TokenTypeLeftParen, filtering.TokenTypeRightParen,
	}, token.Type)
}

func wordAfter(tokens []filtering.Token, operator int) word {
	w := word{first: operator + 1}
	if w.first < len(tokens) && tokens[w.first].Type == filtering.TokenTypeWhitespace {
		w.first++
	}
	for w.end = w.first; w.end < len(tokens) && !endsWord(tokens[w.end]); {
		w.end++
	}
	return w
}

// wordBefore leaves out a leading minus, which is a negation.
func wordBefore(tokens []filtering.Token, operator int) word {
	w := word{end: operator}
	if w.end > 0 && tokens[w.end-1].Type == filtering.TokenTypeWhitespace {
		w.end--
	}
	for w.first = w.end; w.first > 0 && !endsWord(tokens[w.first-1]); {
		w.first--
	}
	if w.first < w.end && tokens[w.first].Type == filtering.TokenTypeMinus {
		w.first++
	}
	return w
}

// bare returns the word's text, unless it is a keyword or a function's name, or has quotes, commas or comparisons.
func (w word) bare(tokens []filtering.Token) (string, bool) {
	var text strings.Builder
	for _, token := range tokens[w.first:w.end] {
		if token.Type == filtering.TokenTypeString || token.Type == filtering.TokenTypeComma ||
			token.Type.IsComparator() && token.Type != filtering.TokenTypeHas {
			return "", false
		}
		text.WriteString(token.Value)
	}
	called := w.end < len(tokens) && tokens[w.end].Type == filtering.TokenTypeLeftParen
	return text.String(), text.Len() > 0 && !called && !filtering.TokenType(text.String()).IsKeyword()
}

func (w word) replace(tokens []filtering.Token, text string) {
	for at := w.first; at < w.end; at++ {
		tokens[at] = filtering.Token{Type: filtering.TokenTypeString}
	}
	tokens[w.first].Value = strconv.Quote(text)
}
