package turn

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// The pause that is waited out after a statement, which more often leads up to something than a
// question does; after words that may dangle; and after those that plainly do.
const (
	breathGrace = 560 * time.Millisecond
	shortGrace  = 1100 * time.Millisecond
	longGrace   = 2500 * time.Millisecond
)

// Words returns text as lower-case words, without punctuation.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(strings.ReplaceAll(text, "’", "'")), notInWord)
}

// Plain returns the Words of text, with a space between each two.
func Plain(text string) string { return strings.Join(Words(text), " ") }

func notInWord(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '\'' }

func ending(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^| )(?:` + words + `)$`)
}

func only(phrases string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:` + phrases + `)(?: |$))+$`)
}

var (
	// No sentence ends on an article, a possessive, a conjunction, a bare subject or a filler.
	dangles = ending(`the|a|an|my|your|our|their|its|every|and|or|but|because|if|whether|although|unless|than|whose|very|` +
		`i'm|i'd|i'll|i've|it's|there's|what's|let's|um+|uh+|erm?|(?:can|could|would|will) you|can i|(?:and|but|if|that|so) (?:i|we|you)`)
	// These usually want more, yet can end a question: "what is it made of?"
	mayDangle = ending(`of|to|for|with|without|from|at|in|into|about|between|among|by|as|like|towards?|during|until|near|` +
		`which|where|when|while|so|then|some|any|such|i|we|they|wondering|` +
		`(?:tell|give|show|get|find|remind|bring|make|ask|teach) (?:me|us)|(?:turn|switch|put) (?:on|off|up|down)|` +
		`(?:think|know|said|heard|read|remember|believe|hope|something|one|true|possible|likely|sure|me|us) that|` +
		`\S+ (?:really|actually|ever|usually|also|just|only|still)|the (?:\w+est|worst|first|last|next|same|other|most \w+)`)
	// These verbs want an object, unless the question began with it: "how many legs does it have?"
	transitive = ending(`is|are|was|were|have|has|means?|called|named|needs?|wants?|thinking|says|get|make|find|set|add|explain|` +
		`recommend|suggest|start|begin|try`)
	whatLike      = regexp.MustCompile(`^what(?:'s| is| was) the \S+ like$`)
	frontedObject = regexp.MustCompile(`\b(?:what|which|who|where|how many|how much) \S+ \S`)
	asking        = regexp.MustCompile(`(?i)^(?:what|which|who|why|how)\b[^.!?]*\.?$`)
	// A statement has its subject first or after a short lead-in, and asks for nothing.
	statement = regexp.MustCompile(`^(?:(?:and|but|so|well|because|then|now|yesterday|today|last \w+|this \w+) )*` +
		`(?:i|we|he|she|they|it|there|my|our|his|her|their|the)\b(?:\S* \S+){3,}`)
	request = regexp.MustCompile(`\b(?:(?:i|we)(?:'d| would) like|(?:i|we) (?:want|need)|i'll have|please)\b`)

	backchannel = only(`[mh]+|hum|uh ?huh|huh|aha|ah+|oh+|uh+|um+|ahem|yeah|yep|yes|ok|okay|right|sure|i see|got it|wow|cool|nice|ha`)
	stop        = only(`ok|okay|please|no|oh|now|thanks|thank you|alright|all right|` + stopWords)
	stopWord    = regexp.MustCompile(stopWords)
)

const stopWords = `stop talking|stop it|stop|be quiet|quiet|shut up|shush|hush|that's enough|enough|never ?mind|cancel|hold on|wait`

// Grace is the pause to wait out after a transcript, however finished it sounded. Its rules are for English.
func Grace(text string) time.Duration {
	words := Plain(text)
	switch {
	case dangles.MatchString(words):
		return longGrace
	case mayDangle.MatchString(words) && !whatLike.MatchString(words), transitive.MatchString(words) && !frontedObject.MatchString(words),
		strings.HasSuffix(text, "..."), strings.HasSuffix(text, ","), strings.HasSuffix(text, "-"):
		return shortGrace
	}
	sentence := Plain(text[strings.LastIndexAny(strings.TrimRight(text, ".!"), ".!?")+1:])
	if statement.MatchString(sentence) && !request.MatchString(sentence) {
		return breathGrace
	}
	return 0
}

// IsQuestion says whether text is one. Whisper often leaves the mark off.
func IsQuestion(text string) bool { return strings.HasSuffix(text, "?") || asking.MatchString(text) }

// IsBackchannel says whether text only shows that the person is listening.
func IsBackchannel(text string) bool { return backchannel.MatchString(Plain(text)) }

var acknowledgement = only(`ok|okay|sure|great|fine|good|please|thanks|thank you|all right|alright|take your time|no rush|i'll wait|go ahead`)

// IsAcknowledgement says whether text only accepts what was said.
func IsAcknowledgement(text string) bool {
	return acknowledgement.MatchString(Plain(text)) || IsBackchannel(text)
}

// IsStop says whether text only asks for silence.
func IsStop(text string) bool {
	words := Plain(text)
	return stop.MatchString(words) && stopWord.MatchString(words)
}

const thanks = `ok|okay|no|nope|well|great|cool|then|now|for now|thanks|thank you|very much|alright|all right|`

var farewells = []struct {
	said, key *regexp.Regexp
	answer    string
}{
	{only(thanks + `good ?night|bye`), regexp.MustCompile(`night`), "Good night."},
	{only(thanks + `that's all|that's it|good ?bye|bye|see you(?: later)?`), regexp.MustCompile(`bye|see you`), "Goodbye."},
	{only(thanks + `that(?:'s| is| was| will be|'ll be) (?:all|it|everything)|nothing else|(?:i'm|we're) done|never ?mind|stop|cancel|go to sleep`),
		regexp.MustCompile(`that|nothing|done|mind|stop|cancel|sleep|^no thank`), "All right."},
}

// Farewell returns the answer to text if that only takes leave, and otherwise "".
func Farewell(text string) string {
	words := Plain(text)
	for _, f := range farewells {
		if f.said.MatchString(words) && f.key.MatchString(words) && !strings.HasSuffix(text, "?") {
			return f.answer
		}
	}
	return ""
}

// Join puts together transcripts of consecutive speech. Whisper ends each as a sentence, which is
// undone where the words run on.
func Join(parts ...string) string {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	for i := 0; i+1 < len(parts); i++ {
		if Grace(parts[i]) > 0 {
			parts[i] = strings.TrimRight(parts[i], ".?!-")
		}
	}
	return strings.Join(parts, " ")
}

// AfterWake returns what follows the wake phrase, if text has it at or near its start. Whisper's
// spelling of a name varies, so one letter in five may differ.
func AfterWake(text, phrase string) (rest string, woken bool) {
	const leadIn = 2 // words that may come first
	want := strings.Join(Words(phrase), "")
	spans := wordSpans.FindAllStringIndex(text, leadIn+len(Words(phrase))+1)
	nearest := len([]rune(want))/5 + 1
	for first := range min(leadIn+1, len(spans)) {
		for _, last := range spans[first:] {
			said := strings.Join(Words(text[spans[first][0]:last[1]]), "")
			if distance := levenshtein.ComputeDistance(said, want); distance < nearest {
				rest, woken, nearest = strings.TrimLeftFunc(text[last[1]:], notInWord), true, distance
			}
		}
	}
	return rest, woken
}

var wordSpans = regexp.MustCompile(`[\pL\pM\pN'’]+`)
