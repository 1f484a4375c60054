package llm

import (
	"regexp"
	"strings"
	"unicode"

	"voiceloop/internal/chat"
)

// hidden maps the tags that open reasoning and tool calls to those that close them.
var hidden = map[string]string{
	"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "<reasoning>": "</reasoning>",
	"<|channel>": "<channel|>", "<|tool_response>": "<tool_response|>", "<|tool_call>": "<tool_call|>", "<tool_call>": "</tool_call>",
}

var (
	controlToken = regexp.MustCompile(`^<(?:\|.*|.*\||/?(?:unused\d+|\w+_of_\w+|[be]os|pad|s|think(?:ing)?|thought|reasoning|tool_call))>$`)
	tag          = regexp.MustCompile(`^<[^<>\s]{0,40}(?:>|$)`)
	objectStart  = regexp.MustCompile(`^\{\s{0,40}(?:"|$)`)
	toolKey      = regexp.MustCompile(`"(?:parameters|arguments|tool_calls?|function)"`)
)

// filter takes out of a streamed reply what is not for the person, wherever the stream is cut.
type filter struct {
	pending  string
	closer   string // of the hidden part that is open
	toolCall bool   // one was taken out
	silence  bool   // so was chat.Silence
}

// push returns as much as is now known to be speech.
func (f *filter) push(piece string) string {
	var out strings.Builder
	for f.pending += piece; f.pending != ""; {
		text, used := f.next()
		if used == 0 {
			break
		}
		out.WriteString(text)
		f.pending = f.pending[used:]
	}
	return out.String()
}

// next returns the speech in the first so many bytes that are pending. It uses none if it needs more.
func (f *filter) next() (text string, used int) {
	if f.closer != "" {
		at := strings.Index(f.pending, f.closer)
		if at < 0 {
			return "", max(0, len(f.pending)-len(f.closer))
		}
		used, f.closer = at+len(f.closer), ""
		return "", used
	}
	if name := tag.FindString(f.pending); name != "" {
		if !strings.HasSuffix(name, ">") {
			return "", 0
		}
		f.closer, f.toolCall = hidden[name], f.toolCall || strings.Contains(name, "tool_call")
		if strings.EqualFold(strings.ReplaceAll(name, "/", ""), chat.Silence) {
			f.silence = true
			return "", len(name)
		}
		if controlToken.MatchString(name) {
			return "", len(name)
		}
		return name, len(name)
	}
	if objectStart.MatchString(f.pending) {
		used = objectLength(f.pending)
		f.toolCall = f.toolCall || toolKey.MatchString(f.pending[:used])
		return "", used
	}
	used = 1 + strings.IndexAny(f.pending[1:]+"<", "<{")
	return f.pending[:used], used
}

// flush returns the speech that was held back in case it began a tag.
func (f *filter) flush() string {
	if f.closer != "" || strings.HasPrefix(f.pending, "{") || strings.HasPrefix(f.pending, "<|") {
		return ""
	}
	return f.pending
}

// objectLength returns the length of the JSON object that text starts with, or 0 if it is not whole.
// Models write JSON badly, so only its braces and strings are followed.
func objectLength(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// repeating says whether text ends in the same words over and over.
func repeating(text string) bool {
	const longestPeriod, times, shortestRun = 300, 4, 120 // a song's line may come three times
	for period := 1; period <= longestPeriod; period++ {
		run := max(times*period, shortestRun)
		if run > len(text) {
			break
		}
		if tail := text[len(text)-run:]; tail[period:] == tail[:run-period] && strings.ContainsFunc(tail, unicode.IsLetter) {
			return true
		}
	}
	return false
}
