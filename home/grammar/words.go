package grammar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"voiceloop/internal/english"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// word is one as the grammar reads it: lower case, singular, and with numbers in digits.
type word struct {
	text   string
	plural bool
	// stop says that punctuation comes before it. start and end are its place in the sentence.
	stop       bool
	start, end int
	number     float64
	numeric    bool
	length     time.Duration // if it is a whole length of time, whose text is "@"
}

type words []word

var (
	wordPattern = regexp.MustCompile(`\d+(?:st|nd|rd|th)\b|\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?|(?i:a[./]c\b|t\.v\b|to-do\b)|[\pL\pM]+(?:['’][\pL]+)?|[%°&]|\B-\b|[,.;:!?]`)
	// Each of these is read as the words after it.
	spellings = table(`%=percent, °=degree, &=and, -=minus, what's=what is, whats=what is, how's=how is, hows=how is, where's=where is, who's=who is, it's=it is, ` +
		`that's=that is, there's=there is, let's=let us, i'd=i would, i'm=i am, i've=i have, i'll=i will, can't=can not, cannot=can not, won't=will not, dont=do not, ` +
		`color=colour, colors=colour, temp=temperature, a/c=ac, a.c=ac, aircon=ac, t.v=tv, television=tv, telly=tv, lite=light, lites=lights, to-do=todo, ` +
		`1st=first, 2nd=second, 3rd=third, gray=grey, mins=minutes, secs=seconds, hrs=hours`)
	// After 's, one of these makes a statement: "the TV's off".
	stated = regexp.MustCompile(`(?i)^ +(?:on|off|out|up|down|at|open|closed|locked)\b`)
	units  = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}
)

// table reads "a=b, c=d".
func table(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.SplitSeq(text, ", ") {
		key, value, _ := strings.Cut(pair, "=")
		all[key] = value
	}
	return all
}

func singular(text string) string {
	switch {
	case len(text) < 4 && text != "tvs", strings.HasSuffix(text, "ss"), strings.HasSuffix(text, "us"), strings.HasSuffix(text, "is"), text == "does", text == "news":
		return text
	case strings.HasSuffix(text, "ches"), strings.HasSuffix(text, "shes"):
		return text[:len(text)-2]
	}
	return strings.TrimSuffix(text, "s")
}

// read returns the words in text.
func read(text string) (all words) {
	stop := false
	for _, span := range wordPattern.FindAllStringIndex(text, -1) {
		raw := strings.ReplaceAll(strings.ToLower(text[span[0]:span[1]]), "’", "'")
		if strings.Contains(",.;:!?", raw) {
			stop = true
			continue
		}
		if raw == "-" && !unicode.IsDigit(rune(text[span[1]])) {
			continue
		}
		if strings.ContainsFunc(raw, func(r rune) bool { return r > unicode.MaxASCII }) {
			raw, _, _ = transform.String(transform.Chain(norm.NFD, runes.Remove(runes.In(unicode.Mn))), raw) // which cannot fail
		}
		if spelt, known := spellings[raw]; known {
			raw = spelt
		} else if strings.HasSuffix(raw, "'s") && stated.MatchString(text[span[1]:]) {
			raw = strings.TrimSuffix(raw, "'s") + " is"
		}
		for part := range strings.FieldsSeq(strings.Replace(strings.TrimSuffix(raw, "'s"), "n't", " not", 1)) {
			w := word{text: singular(strings.ReplaceAll(part, ",", "")), stop: stop, start: span[0], end: span[1]}
			w.plural = w.text != part && strings.HasSuffix(part, "s")
			if number, err := strconv.ParseFloat(w.text, 64); err == nil && unicode.IsDigit(rune(part[0])) {
				w.number, w.numeric = number, true
			}
			all, stop = append(all, w), false
		}
	}
	return all.fold(words.count).fold(words.duration).fold(words.andAHalf)
}

// fold replaces each run that join takes with the one word that it makes of it.
func (w words) fold(join func(words) (word, int)) (folded words) {
	for len(w) > 0 {
		joined, n := join(w)
		if n == 0 {
			joined, n = w[0], 1
		}
		joined.stop, joined.start, joined.end = w[0].stop, w[0].start, w[n-1].end
		folded, w = append(folded, joined), w[n:]
	}
	return folded
}

func (w words) at(i int) string {
	if i < 0 || i >= len(w) {
		return ""
	}
	return w[i].text
}

// count reads a number in words.
func (w words) count() (_ word, n int) {
	total, part, room := 0.0, 0.0, 100.0 // room is how large a word may still be added to part
scan:
	for ; n < len(w) && (n == 0 || !w[n].stop); n++ {
		text, value := w.at(n), float64(slices.Index(english.Small, w.at(n)))
		if ten := slices.Index(english.Tens, text); ten >= 0 {
			value = float64(20 + 10*ten)
		}
		switch next := w.at(n + 1); {
		case value >= 0 && value < room:
			if part, room = part+value, 0; value >= 20 {
				room = 10
			}
		case text == "hundred" && part < 100:
			part, room = 100*max(1, part), 100
		case text == "thousand" && n > 0 && total == 0:
			total, part, room = 1000*max(1, part), 0, 100
		case text == "a" && n == 0 && next == "hundred":
		case text == "a" && n == 0 && next == "degree":
			part = 1
		case text == "point" && n > 0 && slices.Contains(english.Small[:10], next):
			part, n = part+float64(slices.Index(english.Small, next))/10, n+2
			break scan
		default:
			break scan
		}
	}
	return numeral(total + part), n
}

// duration reads a length of time, such as "an hour and a half" or "2 minutes 30 seconds".
func (w words) duration() (_ word, used int) {
	total, smallest := 0.0, 1000*time.Hour
	skip := func(i int, phrase string) (int, bool) {
		n := strings.Count(phrase, " ") + 1
		if i+n <= len(w) && strings.HasPrefix(phrase, w[i].text) && w[i:i+n].String() == phrase {
			return i + n, true
		}
		return i, false
	}
	for i := 0; i < len(w); i = used {
		amount, found := w[i].number, false
		if used > 0 {
			i, _ = skip(i, "and")
		}
		for _, share := range shares {
			if i, found = skip(i, share.phrase); found {
				amount = share.amount
				break
			}
		}
		if !found && i < len(w) && w[i].numeric {
			amount, found, i = w[i].number, true, i+1
		}
		i, before := skip(i, "and a half")
		i, _ = skip(i, "more")
		unit := units[w.at(i)]
		if !found || unit == 0 || unit >= smallest || unit == time.Second && !w[i-1].numeric && !w[i].plural { // "a second timer"
			break
		}
		i, after := skip(i+1, "and a half")
		if before || after {
			amount += 0.5
		}
		total, smallest, used = total+amount*float64(unit), unit, i
	}
	return word{text: "@", length: time.Duration(min(total, float64(10000*time.Hour)))}, used
}

func (w words) andAHalf() (word, int) {
	if len(w) > 3 && w[0].numeric && w[1:4].String() == "and a half" {
		return numeral(w[0].number + 0.5), 4
	}
	return word{}, 0
}

func numeral(number float64) word {
	return word{text: strconv.FormatFloat(number, 'f', -1, 64), number: number, numeric: true}
}

var shares = []struct {
	phrase string
	amount float64
}{{"half an", 0.5}, {"half a", 0.5}, {"a half", 0.5}, {"a quarter of an", 0.25}, {"quarter of an", 0.25}, {"a couple of", 2}, {"an", 1}, {"a", 1}}

func (w words) texts() []string {
	texts := make([]string, len(w))
	for i := range w {
		texts[i] = w[i].text
	}
	return texts
}

func (w words) String() string { return strings.Join(w.texts(), " ") }

func (w words) has(texts ...string) bool {
	return slices.ContainsFunc(w, func(one word) bool { return slices.Contains(texts, one.text) })
}

// frame is a pattern over words, in which each is followed by a space.
func frame(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// match returns the words in each group of a frame, the whole first, or nil.
func (w words) match(pattern *regexp.Regexp) []words {
	text := strings.Join(append(w.texts(), ""), " ")
	var groups []words
	for span := range slices.Chunk(pattern.FindStringSubmatchIndex(text), 2) {
		groups = append(groups, w[strings.Count(text[:max(0, span[0])], " "):strings.Count(text[:max(0, span[1])], " ")])
	}
	return groups
}
