package text

import (
	"strconv"
	"strings"

	"voiceloop/internal/english"
)

var (
	scales    = strings.Fields("- thousand million billion trillion")
	irregular = strings.NewReplacer("oneth", "first", "twoth", "second", "threeth", "third", "fiveth", "fifth", "eightth", "eighth",
		"nineth", "ninth", "twelveth", "twelfth", "tyth", "tieth")
)

// longestCardinal is the most digits that scales has words for.
const longestCardinal = 15

func integer(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns let only short runs of digits through
	return n
}

func cardinal(n int) string {
	head, unit := "", 1
	switch {
	case n < 20:
		return english.Small[n]
	case n < 100:
		head, unit = english.Tens[n/10-2], 10
	case n < 1000:
		head, unit = english.Small[n/100]+" hundred", 100
	default:
		scale := 0
		for ; n/unit >= 1000; unit *= 1000 {
			scale++
		}
		head = cardinal(n/unit) + " " + scales[scale]
	}
	switch {
	case n%unit == 0:
		return head
	case unit == 10:
		return head + "-" + english.Small[n%10]
	}
	return head + " " + cardinal(n%unit)
}

func ordinal(n int) string {
	words := cardinal(n)
	last := strings.LastIndexAny(words, " -") + 1
	return words[:last] + irregular.Replace(words[last:]+"th")
}

// spelt reads digits one by one, and skips anything else.
func spelt(digits string) string {
	var words []string
	for _, digit := range digits {
		if '0' <= digit && digit <= '9' {
			words = append(words, english.Small[digit-'0'])
		}
	}
	return strings.Join(words, " ")
}

// number reads digits with any thousands separators and decimals.
func number(written string) string {
	whole, decimals, _ := strings.Cut(strings.ReplaceAll(written, ",", ""), ".")
	words := spelt(whole)
	isCode := strings.HasPrefix(whole, "0") || len(whole) > 9 && !strings.Contains(written, ",")
	if whole != "" && len(whole) <= longestCardinal && !isCode {
		words = cardinal(integer(whole))
	}
	if decimals != "" {
		words += " point " + spelt(decimals)
	}
	return strings.TrimSpace(words)
}

// pair reads the last two digits of a year or a time.
func pair(n int) string {
	if n < 10 {
		return "oh " + english.Small[n]
	}
	return cardinal(n)
}

func year(n int) string {
	switch {
	case n%1000 < 10:
		return cardinal(n)
	case n%100 == 0:
		return cardinal(n/100) + " hundred"
	}
	return cardinal(n/100) + " " + pair(n%100)
}

func fraction(top, bottom int) string {
	name := noun{ordinal(bottom), ordinal(bottom) + "s"}
	switch bottom {
	case 2:
		name = noun{"half", "halves"}
	case 4:
		name = noun{"quarter", "quarters"}
	}
	return cardinal(top) + " " + name.after(strconv.Itoa(top))
}

type noun struct{ singular, plural string }

func regular(singular string) noun { return noun{singular, singular + "s"} }

// after returns the form that follows a written amount.
func (n noun) after(amount string) string {
	if amount == "1" {
		return n.singular
	}
	return n.plural
}
