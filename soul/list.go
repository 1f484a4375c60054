package soul

import (
	"regexp"
	"slices"
	"strings"
)

// longestFact is the most bytes that are remembered at once, or joined from wrapped lines.
const longestFact = 1000

// list is a memory file. Lines that are not touched are written back byte for byte.
type list []line

type line struct {
	raw     string // with its line end
	fact    string // empty for a heading, a comment or a blank
	heading string // the one it is, or is under
	speaker string // whose section it is in, if anybody's
}

var (
	bullet = regexp.MustCompile(`^(?:[-*+•>]|\d{1,4}[.)])(?: (?:\[[ xX]\] )?|$)`)
	// hidden is the comments, and the properties that a notes program puts at the top.
	hidden  = regexp.MustCompile(`(?s)\A---\r?\n(?:title|tags|aliases|created|date):.*?\n---|` + comments.String())
	heading = regexp.MustCompile(`^\s*#+(?:\s|$)`)
	ruler   = regexp.MustCompile(`^\s*(?:={3,}|-{3,}|\*{3,})\s*$`)
)

// lines returns those of text, each with its end, which may be of any system's kind.
func lines(text string) (all []string) {
	for text != "" {
		end := strings.IndexAny(text, "\r\n") + 1
		if end == 0 {
			end = len(text)
		} else if strings.HasPrefix(text[end-1:], "\r\n") {
			end++
		}
		all, text = append(all, text[:end]), text[end:]
	}
	return all
}

// blanked returns text with spaces for what is hidden, and the same lines.
func blanked(text string) string {
	pattern := comments // which is much the quicker
	if strings.HasPrefix(text, "---") {
		pattern = hidden
	}
	return pattern.ReplaceAllStringFunc(text, func(part string) string {
		blank := []byte(part)
		for i, c := range blank {
			if c != '\r' && c != '\n' {
				blank[i] = ' '
			}
		}
		return string(blank)
	})
}

func parseList(text string) (l list) {
	visible := lines(blanked(text))
	l = make(list, 0, len(visible))
	under, speaker, depth, item := "", "", 0, false
	for i, raw := range lines(text) {
		next := line{raw: raw}
		switch shown := oneLine(visible[i]); {
		case heading.MatchString(shown), i+1 < len(visible) && ruler.MatchString(visible[i+1]) && !bullet.MatchString(shown) && under == "":
			under = strings.Trim(shown, "# ")
			// A person's section lasts until a heading that is no deeper than its own.
			if own := len(shown) - len(strings.TrimLeft(shown, "#")); own <= depth || speaker == "" || speakerOf(under) != "" {
				speaker, depth = speakerOf(under), own
			}
		case ruler.MatchString(shown):
		case item && len(l[len(l)-1].raw) < longestFact && shown != "" && strings.HasPrefix(raw, "  ") && !bullet.MatchString(shown): // an item that was wrapped
			last := &l[len(l)-1]
			last.raw, last.fact = last.raw+raw, last.fact+" "+shown
			continue
		default:
			next.fact = shown[len(bullet.FindString(shown)):]
		}
		next.heading, next.speaker = under, speaker
		l, item = append(l, next), next.fact != "" && strings.ContainsAny(raw[:1], "-*+")
	}
	return l
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (l list) String() string {
	var text strings.Builder
	for _, line := range l {
		text.WriteString(line.raw)
	}
	return text.String()
}

// facts returns the lines that hold one.
func (l list) facts() list { return l.only(func(line) bool { return true }) }

// only returns the facts that pass a test.
func (l list) only(test func(line) bool) list {
	return slices.DeleteFunc(slices.Clone(l), func(line line) bool { return line.fact == "" || !test(line) })
}

func (l list) has(fact string) bool {
	wanted := gist(fact)
	return slices.ContainsFunc(l, func(line line) bool { return line.fact != "" && gist(line.fact) == wanted })
}

// with returns l with fact at the end of a heading's section or, given no heading, of what is nobody's.
func (l list) with(fact, under string) list {
	end := "\n"
	if strings.Contains(l.String(), "\r\n") {
		end = "\r\n"
	}
	// A comment's marks would hide other lines.
	added, at := "- "+oneLine(strings.NewReplacer("<!--", " ", "-->", " ").Replace(fact))+end, -1
	for i, line := range l {
		if under == "" && line.speaker == "" || under != "" && strings.EqualFold(line.heading, under) {
			if strings.TrimSpace(line.raw) != "" || at < 0 || i == len(l)-1 && under == "" {
				at = i + 1
			}
		}
	}
	if at < 0 && under != "" {
		at, added = len(l), end+"## "+under+end+added
	}
	before := l[:max(0, at)].String()
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += end
	}
	return parseList(before + added + l[max(0, at):].String())
}

// without returns l less the facts that match. The marks of a comment on such a line stay.
func (l list) without(match func(line) bool) list {
	var text strings.Builder
	for _, line := range l {
		if line.fact == "" || !match(line) {
			text.WriteString(line.raw)
		} else if kept := commentParts.FindAllString(line.raw, -1); kept != nil {
			text.WriteString(strings.Join(kept, " ") + line.raw[len(strings.TrimRight(line.raw, "\r\n")):])
		}
	}
	return parseList(text.String())
}

var commentParts = regexp.MustCompile(`<!--[^\r\n]*?-->|<!--[^\r\n]*|^[^<]*-->`)
