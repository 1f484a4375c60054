package soul

import (
	"regexp"
	"slices"
	"strings"
)

// list is a memory file. Lines that are not touched are written back byte for byte.
type list []line

type line struct {
	raw     string // with its line end
	fact    string // empty for a heading, a comment or a blank
	heading string // the one it is, or is under
}

var (
	bullet  = regexp.MustCompile(`^\s*(?:[-*+•]|\d{1,4}[.)])(?:\s+|$)`)
	heading = regexp.MustCompile(`^\s*#+(?:\s|$)`)
	ruler   = regexp.MustCompile(`^\s*(?:={3,}|-{3,}|\*{3,})\s*$`)
	lineEnd = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)
)

func parseList(text string) (l list) {
	// Comments are blanked, and their line ends kept, so that the lines still match.
	visible := lineEnd.FindAllString(comments.ReplaceAllStringFunc(text, func(comment string) string {
		blank := []byte(comment)
		for i, c := range blank {
			if c != '\r' && c != '\n' {
				blank[i] = ' '
			}
		}
		return string(blank)
	}), -1)
	under := ""
	for i, raw := range lineEnd.FindAllString(text, -1) {
		next := line{raw: raw}
		switch shown := oneLine(visible[i]); {
		case heading.MatchString(shown), i+1 < len(visible) && ruler.MatchString(visible[i+1]) && !bullet.MatchString(shown) && under == "":
			under = strings.Trim(shown, "# ")
		case !ruler.MatchString(shown):
			next.fact = bullet.ReplaceAllString(shown, "")
		}
		next.heading = under
		l = append(l, next)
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
func (l list) facts() list {
	return slices.DeleteFunc(slices.Clone(l), func(line line) bool { return line.fact == "" })
}

func (l list) has(fact string) bool {
	wanted := gist(fact)
	return slices.ContainsFunc(l, func(line line) bool { return line.fact != "" && gist(line.fact) == wanted })
}

// with returns l with fact at its end.
func (l list) with(fact string) list {
	text, end := l.String(), "\n"
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += end
	}
	// A comment's marks would hide other lines.
	return parseList(text + "- " + oneLine(strings.NewReplacer("<!--", " ", "-->", " ").Replace(fact)) + end)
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
