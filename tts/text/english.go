package text

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"voiceloop/internal/english"
)

const (
	amount = `(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?`
	month  = `(Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b`
	day    = `([12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b`
	// half is "am" or "pm" however written. Its last full stop is taken only where the sentence goes on.
	half = `(?: ?([AaPp])(?:\.[Mm]\.( [a-z]|,)|\.?[Mm]\b))`
)

var currencies = map[string][2]noun{
	"$": {regular("dollar"), regular("cent")},
	"€": {regular("euro"), regular("cent")},
	"£": {regular("pound"), {"penny", "pence"}},
	"¥": {{"yen", "yen"}, {"sen", "sen"}},
	"₹": {regular("rupee"), {"paisa", "paise"}},
}

var units = map[string]noun{
	"°C": {"degree Celsius", "degrees Celsius"}, "°F": {"degree Fahrenheit", "degrees Fahrenheit"}, "°": regular("degree"),
	"%": {"percent", "percent"}, "km/h": {"kilometre per hour", "kilometres per hour"}, "kph": {"kilometre per hour", "kilometres per hour"},
	"mph": {"mile per hour", "miles per hour"}, "m/s": {"metre per second", "metres per second"},
	"m²": regular("square metre"), "km²": regular("square kilometre"), "m³": regular("cubic metre"),
	"km": regular("kilometre"), "m": regular("metre"), "cm": regular("centimetre"), "mm": regular("millimetre"),
	"mi": regular("mile"), "ft": {"foot", "feet"}, "yd": regular("yard"),
	"kg": regular("kilogram"), "g": regular("gram"), "mg": regular("milligram"), "lb": regular("pound"), "lbs": regular("pound"),
	"oz": regular("ounce"), "ml": regular("millilitre"), "mL": regular("millilitre"), "l": regular("litre"), "L": regular("litre"),
	"tsp": regular("teaspoon"), "tbsp": regular("tablespoon"), "kcal": regular("kilocalorie"),
	"ms": regular("millisecond"), "sec": regular("second"), "secs": regular("second"), "min": regular("minute"), "mins": regular("minute"),
	"h": regular("hour"), "hr": regular("hour"), "hrs": regular("hour"),
	"W": regular("watt"), "kW": regular("kilowatt"), "kWh": regular("kilowatt hour"), "V": regular("volt"), "dB": regular("decibel"),
	"Hz": {"hertz", "hertz"}, "kHz": {"kilohertz", "kilohertz"}, "MHz": {"megahertz", "megahertz"}, "GHz": {"gigahertz", "gigahertz"},
	"KB": regular("kilobyte"), "kB": regular("kilobyte"), "MB": regular("megabyte"), "GB": regular("gigabyte"), "TB": regular("terabyte"),
}

var abbreviations = map[string]string{
	"Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Prof": "Professor", "Mt": "Mount", "Jr": "Junior", "Sr": "Senior", "Ave": "Avenue",
	"Rd": "Road", "vs": "versus", "approx": "approximately", "e.g": "for example", "E.g": "For example", "i.e": "that is",
}

var magnitudes = map[string]string{"k": "thousand", "K": "thousand", "m": "million", "M": "million", "B": "billion", "bn": "billion"}

var symbols = map[string]string{
	"&": "and", "+": "plus", "=": "equals", "×": "times", "÷": "divided by", "@": "at", "%": "percent", "±": "plus or minus",
	"≈": "about", "→": "to", "²": "squared", "³": "cubed", "°C": "degrees Celsius", "°F": "degrees Fahrenheit", "°": "degrees",
	"π": "pi", "√": "the square root of", " < ": "is less than", " > ": "is greater than", "≤": "is at most", "≥": "is at least",
}

var vulgar = map[string]string{"½": "1/2", "¼": "1/4", "¾": "3/4", "⅓": "1/3", "⅔": "2/3", "⅛": "1/8"}

// anyOf is a group that matches the keys of a table, longest first.
func anyOf[V any](table map[string]V) string {
	keys := slices.SortedFunc(maps.Keys(table), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for i, key := range keys {
		keys[i] = regexp.QuoteMeta(key)
	}
	return "(" + strings.Join(keys, "|") + ")"
}

// englishRules runs in order, from the forms with most context to bare numbers.
var englishRules = []rule{
	rewrite(`(?i)\b[\w-]+(?:[.@][\w-]+)*\.(?:com|org|net|io|gov|edu|dev|ai|co|uk|de|fr|info|app)\b`, func(g []string) string {
		return strings.ReplaceAll(g[0], ".", " dot ")
	}),
	rewrite(`\b`+anyOf(abbreviations)+`\b\.?`, func(g []string) string { return abbreviations[g[1]] }),
	replace(`\b([A-Z][a-z]+) St\b(?:\.( [a-z]|,)|(\.?$|[^. ]| [a-z]))`, "$1 Street$2$3"),
	replace(`\bSt\.? ([A-Z])`, "Saint $1"),
	replace(`\bDr\.? ([A-Z])`, "Doctor $1"),
	replace(`\betc\b(?:\.( [a-z]|,))?`, "et cetera$1"),
	replace(`\b([A-Z])\.([A-Z])\.( [a-z]|,)`, "$1$2$3"),
	replace(`(?:\bNo\. ?|#)(\d)`, "number $1"),
	replace(`~ ?([\d$€£])`, "about $1"),

	rewrite(`\b(\d{4})-(0[1-9]|1[0-2])-`+day, func(g []string) string {
		return time.Month(integer(g[2])).String() + " " + ordinal(integer(g[3])) + ", " + year(integer(g[1]))
	}),
	rewrite(`\b(\d{1,2})/(\d{1,2})/(\d{4})\b`, func(g []string) string { // either may be the month
		return cardinal(integer(g[1])) + ", " + cardinal(integer(g[2])) + ", " + year(integer(g[3]))
	}),
	rewrite(`\b`+month+`\.? `+day, func(g []string) string { return monthName(g[1]) + " " + ordinal(integer(g[2])) }),
	rewrite(`\b(?:([Tt]he) )?`+day+` (?:of )?`+month, func(g []string) string {
		return cmp.Or(g[1], "the") + " " + ordinal(integer(g[2])) + " of " + monthName(g[3])
	}),
	rewrite(`(?:\(\d{3}\) ?|\b(?:\d-)?\d{3}-)\d{3}-\d{4}\b|\b\d{3}-\d{3}[1-9]\b`, func(g []string) string {
		groups := strings.FieldsFunc(g[0], func(r rune) bool { return r < '0' })
		for i, group := range groups {
			groups[i] = spelt(group)
		}
		return strings.Join(groups, ", ")
	}),
	rewrite(`\d+(?:\.\d+){2,}\b`, func(g []string) string { return strings.ReplaceAll(g[0], ".", " point ") }),

	replace(`(\d) - (\d[\d.,]* ?(?:=|is\b|equals\b))`, "$1 minus $2"),
	replace(`([$€£¥₹])(`+amount+`) ?[-–] ?[$€£¥₹]?(\d)`, "$2 to $1$3"),
	replace(`(\d(?:%|°[CF]?| ?[AaPp][Mm])?)(?:[-–]| [-–] )(\d)`, "$1 to $2"),
	replace(`(^|[\s(])[-–]([$€£]?\d)`, "$1minus $2"),
	rewrite(`\b([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?:`+half+`|\b)`, clock),
	rewrite(`\b(1[0-2]|0?[1-9])(?:\.([0-5]\d))?()`+half, clock),
	replace(`(\d):(\d)`, "$1 to $2"),
	rewrite(anyOf(currencies)+` ?(`+amount+`)(?: (thousand|million|billion|trillion)\b|`+anyOf(magnitudes)+`\b)?`, func(g []string) string {
		return money(g[1], g[2], cmp.Or(g[3], magnitudes[g[4]]))
	}),
	rewrite(`(`+amount+`) ?([€£])`, func(g []string) string { return money(g[2], g[1], "") }),

	rewrite(anyOf(vulgar), func(g []string) string { return " " + vulgar[g[1]] }),
	replace(`° ([CF])\b`, "°$1"),
	replace(`(\d/\d) (tsp|tbsp|lb|oz|kg|km)\b`, "$1 of a\x00 $2"),
	rewrite(`(`+amount+`|\x00) ?`+anyOf(units)+`($|[^\pL\d'])`, func(g []string) string {
		if g[1] == "\x00" {
			return " " + units[g[2]].singular + g[3]
		}
		return g[1] + " " + units[g[2]].after(g[1]) + g[3]
	}),
	rewrite(`\b(?:(\d+) +)?([1-9])/([2-9]|10|16)\b`, func(g []string) string {
		words := fraction(integer(g[2]), integer(g[3]))
		if g[1] == "" {
			return words
		}
		return g[1] + " and " + strings.Replace(words, "one ", "a ", 1)
	}),
	replace(`\b24/7\b`, "24 7"),
	replace(`(\d) ?/ ?(\d)`, "$1 over $2"),
	replace(`(\d) ?x ?(\d)`, "$1 times $2"),
	replace(`(\d)\^(\d)`, "$1 to the power of $2"),
	rewrite(`\b(\d{1,9})(?:st|nd|rd|th)\b`, func(g []string) string { return ordinal(integer(g[1])) }),
	rewrite(`\b(1\d\d0|20\d0|[1-9]0)'?s\b`, func(g []string) string {
		words := cardinal(integer(g[1]))
		if len(g[1]) == 4 {
			words = year(integer(g[1]))
		}
		return strings.Replace(words+"s", "tys", "ties", 1)
	}),
	rewrite(`(\pL?)(`+amount+`|\B\.\d+)(\pL?)( [a-z]+s\b)?`, func(g []string) string {
		words := number(g[2])
		// Four bare digits are a year, unless they count something.
		if n := integer(g[2]); len(g[2]) == 4 && 1000 < n && n < 2100 && (g[4] == "" || notPlural[g[4][1:]]) {
			words = year(n)
		}
		return strings.TrimSpace(g[1]+" "+words+" "+g[3]) + g[4]
	}),
	rewrite(`\d+`, func(g []string) string { return " " + number(g[0]) + " " }),
	rewrite(anyOf(symbols), func(g []string) string { return " " + symbols[g[1]] + " " }),
}

var notPlural = english.Set("is was has as its his this does plus")

func monthName(written string) string {
	parsed, _ := time.Parse("Jan", written[:3]) // the pattern matched a month
	return parsed.Month().String()
}

// clock reads the groups hour, minutes, seconds, A or P, and what followed.
func clock(g []string) string {
	hour, minutes := integer(g[1]), integer(g[2])
	words := cardinal(hour)
	switch {
	case minutes > 0:
		words += " " + pair(minutes)
	case g[4] != "":
	case hour > 12 || hour == 0:
		words += " hundred"
	default:
		words += " o'clock"
	}
	if integer(g[3]) > 0 {
		words += " and " + cardinal(integer(g[3])) + " " + regular("second").after(strings.TrimLeft(g[3], "0"))
	}
	if g[4] != "" {
		words += " " + strings.ToUpper(g[4]) + "-M" + g[5]
	}
	return words
}

func money(symbol, written, magnitude string) string {
	major, minor := currencies[symbol][0], currencies[symbol][1]
	whole, cents, _ := strings.Cut(written, ".")
	switch {
	case magnitude != "":
		return number(written) + " " + magnitude + " " + major.plural
	case len(cents) > 2:
		return number(written) + " " + major.plural
	}
	words := number(whole) + " " + major.after(whole)
	if cents = strings.TrimLeft((cents + "00")[:2], "0"); cents == "" {
		return words
	}
	change := number(cents) + " " + minor.after(cents)
	if whole == "0" {
		return change
	}
	return words + " and " + change
}
