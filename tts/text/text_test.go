package text

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSpeakable(t *testing.T) {
	for written, want := range map[string]string{
		"Pi is 3.14 and it costs $100,000.": "Pi is three point one four and it costs one hundred thousand dollars.",
		"$7667.47 at 09:08 AM, 21.5°C, 5-10 minutes": "seven thousand six hundred sixty-seven dollars and forty-seven cents at nine oh eight A-M, " +
			"twenty-one point five degrees Celsius, five to ten minutes",
		"£1, €0.50, $2.5 million or $5-10":                           "one pound, fifty cents, two point five million dollars or five to ten dollars",
		"At 7 p.m. or 14:00, not 3:00.":                              "At seven P-M or fourteen hundred, not three o'clock.",
		"Be there by 5:30pm.":                                        "Be there by five thirty P-M.",
		"In 1984, 2005 and the 1990s":                                "In nineteen eighty-four, two thousand five and the nineteen nineties",
		"1500 people, 1200 metres":                                   "fifteen hundred people, one thousand two hundred metres",
		"On 2027-01-04, March 3rd and 21 June":                       "On January fourth, twenty twenty-seven, March third and the twenty-first of June",
		"It is -5°F, 1 km away, at 60 mph, 50%":                      "It is minus five degrees Fahrenheit, one kilometre away, at sixty miles per hour, fifty percent",
		"Add 1/2 tsp, 1 1/2 cups and ¾":                              "Add one half of a teaspoon, one and a half cups and three quarters",
		"Dr. Lee vs. Mr. Day, e.g. on Main St. now":                  "Doctor Lee versus Mister Day, for example on Main Street now",
		"Call 555-867-5309 about v1.2.3":                             "Call five five five, eight six seven, five three zero nine about v one point two point three",
		"12 * 8 = 96 & 7 - 2 = 5":                                    "twelve times eight equals ninety-six and seven minus two equals five",
		"See https://www.example.com/a?b=1, or jo@example.org":       "See example dot com, or jo at example dot org",
		"# Tips\n**Sleep** well:\n- early\n* [dark](http://x.y/z)\n": "Tips. Sleep well: early. dark.",
		"Great 🎉👍🏽 job ❤️ (really)!":                                 "Great job, really!",
		"The 22nd, 12th and 100th of 12345678901234567890":           "The twenty-second, twelfth and one hundredth of " + spelt("12345678901234567890"),
	} {
		if got := Speakable(written, "en"); got != want {
			t.Errorf("%q\n got %q\nwant %q", written, got, want)
		}
	}
	if got := Speakable("**Hola**, son 3,5 € 🎉", "es"); got != "Hola, son 3,5 €" {
		t.Errorf("got %q", got)
	}
}

// phrases feeds text in pieces of the lengths that next gives.
func phrases(text string, hurry bool, next func() int) (all []string) {
	for start, end := 0, 0; start < len(text); {
		if n := Phrase(text[start:end], hurry, end == len(text)); n > 0 {
			all, start = append(all, text[start:start+n]), start+n
		} else {
			end = min(len(text), end+next())
		}
	}
	return all
}

func TestPhrasesOneCharacterAtATime(t *testing.T) {
	for want, hurry := range map[string]bool{
		"Pi is 3.14 and it costs $100,000.| Yes.":                                 true,
		"Well,| yes,| I think so.":                                                true,
		"Well, yes, I think so.| Do you?":                                         false,
		"Ask Dr. Lee, J. K. Smith or No. 5 at 9:30 a.m. today.| No.| Really!":     false,
		"Olive oil works well| for cooking things,| and":                          true,
		"Gravity is the pull| that mass has.":                                     true,
		"The capital of France| is Paris.":                                        true,
		"1. First\n|2. See [this, here](http://a.b/c?d)| or example.com.| Thanks": true,
		"你好，|世界。|再见":                                                              true,
	} {
		if got := strings.Join(phrases(strings.ReplaceAll(want, "|", ""), hurry, func() int { return 1 }), "|"); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func TestAnyTextIsCutWholeAndSpeakable(t *testing.T) {
	bits := strings.Split("a|the|and|Dr.|no|cat| | | |\n|.|,|?|:|$|£|%|°C|km|/|-|1|20|1999|000|3.5|*|[|]|(|)|#|é|。|🎉|May|pm|\x00|٣", "|")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(bits), 0, 200).Draw(t, "text"), "")
		all := phrases(text, rapid.Bool().Draw(t, "hurry"), func() int { return rapid.IntRange(1, 30).Draw(t, "length") })
		if strings.Join(all, "") != text {
			t.Fatalf("got %q", all)
		}
		if slices.ContainsFunc(all, func(phrase string) bool {
			return strings.ContainsAny(Speakable(phrase, "en"), "0123456789*#$[]%🎉\x00")
		}) {
			t.Fatalf("%q is not all words", all)
		}
	})
}
