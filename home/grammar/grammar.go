// Package grammar reads everyday English about a home, with no language model. A sentence is taken only
// if every one of its words is accounted for, so a negation, a condition or a mere mention is never a command.
package grammar

import (
	"slices"
	"strings"
	"time"

	"voiceloop/home"
)

// A command has at most longestSentence bytes. A question offers up to mostOffered choices by name.
const longestSentence, mostOffered = 500, 4

// Context is what a sentence may take for granted.
type Context struct {
	// Room is where it is said, and Last what the one before was about. Either may be nil.
	Room *home.Place
	Last []*home.Entity
	// Player is the name or id of the usual media player, if there is one.
	Player string
	// Answer is what the person said when asked which they meant.
	Answer string
}

// Request is what a sentence asks for: actions, a choice between targets, or one of the others.
type Request struct {
	Actions []home.Action
	// Delay is how long the actions are to wait.
	Delay time.Duration
	// Named says that every target was named, and Doubt that the command was said as a question.
	Named, Doubt bool
	Choices      []*home.Entity

	Question *home.Question
	Timer    *Timer
	// Clock is "time" or "date".
	Clock string
	Undo  bool
}

// Which is the question that settles the request's choices.
func (r *Request) Which() string {
	if len(r.Choices) <= mostOffered {
		return "Do you mean " + home.Names(r.Choices, "or") + "?"
	} else if len(home.Only(r.Choices, func(e *home.Entity) bool { return e.Area != r.Choices[0].Area })) > 0 {
		return "In which room?"
	}
	return "Which one?"
}

type parser struct {
	*Index
	Context
	text   string
	words  words
	answer words
	// wanted says that the sentence began like "I want", and joined that an earlier clause of it had a target.
	wanted, joined bool
}

var (
	padded = frame(`((?:(?:hey there|hey|hi|hello|good (?:morning|evening)|ok|okay|oh|uh|um|so|well|now|and|also|then|please|kindly|just|quickly|alright|all right|yeah|actually|go ahead and|voiceloop|computer|assistant|` +
		`(?:can|could|would|will) you(?: mind| possibly| be able to| be so kind as to)?|(?:can|could) we|do you mind|do me a favou?r and|let us have|let us|why do not you|` +
		`i was wondering if you could|is it possible to|it is (?:too |so |getting |a bit |really )?(?:dark|bright|hot|cold|warm|late|stuffy|loud)(?: in here)?|` +
		`i am (?:going to bed|off to bed|going out|leaving|home|back|cold|hot|tired)|` +
		`i (?:want|need|would like) you to|i (?:want|would like)(?: to)?|(?:can|could) i (?:get|have)|i need) )*)(.+? )` +
		`(?:(?:please|thank|thank you|thank you very much|real quick|for me|for us|now|right now|right away|if you (?:would|could|can|do not mind)|(?:will|would|could|can) you|okay|too|as well|instead) )*`)
	delayed = frame(`(?:in|after) (@ )(.+)|(.+ )(?:in|after) (@ )(?:time )?`)
	// A sentence that ends so is still being said.
	dangling  = frame(`.* (?:the|my|our|of|in|at|to|by|for|with|and|then|all|every|except|but) `)
	corrected = frame(`(.*?)(?:(?:no|wait|i mean|i meant|actually|sorry|scratch that|make that|rather) )+(.+)`)
	// These are said again in the usual order: "have Robbie clean the hall", and "the lamp is too bright, turn it down".
	delegated  = frame(`(?:tell|ask|have|get) ((?:the |my )?.+? )(?:to )?((?:start|stop|pause|clean|vacuum|mow|go|return|dock) .*)`)
	complaint  = frame(`(.+ )(?:is|are) too (?:bright|dark|dim|loud|quiet|fast|slow) (?:(?:can|could) you |please )?(\w+ )(?:it|them) (.*)`)
	excepting  = frame(`(.+ )(?:except for|except|but not|but|apart from|other than) (.+)`)
	undoing    = frame(`undo |undo (?:that|it) |(?:put|change) (?:it|that|them) back `)
	clockFrame = frame(`(?:what is|tell me|do you have|do you know) (?:the |today )?(?:current )?(time |date |day )(?:today )?|(?:tell me |do you know )?what (time |date |day )(?:of the week )?(?:is it|it is) (?:today )?`)
	gerunds    = table(`turning=turn, switching=switch, setting=set, opening=open, closing=close, locking=lock, unlocking=unlock, dimming=dim, putting=put, ` +
		`pausing=pause, starting=start, stopping=stop, adding=add, lowering=lower, raising=raise, shutting=shut, playing=play, making=make`)
)

// Parse returns what text asks for, or nil if that is not certain. It changes nothing.
func (x *Index) Parse(text string, context Context) *Request {
	if len(text) > longestSentence {
		return nil
	}
	g := read(text).match(padded)
	if g == nil {
		return nil
	}
	lead, plain := g[1], g[2]
	if verb := gerunds[plain[0].text]; verb != "" && lead.has("mind") {
		plain[0].text = verb
	}
	if g := read(context.Answer).match(padded); g != nil {
		context.Answer = g[2].String()
	}
	p := &parser{Index: x, Context: context, text: text, words: x.mend(plain), answer: x.mend(read(context.Answer)), wanted: lead.has("i")}
	if lead.has("need") && !lead.has("you") && p.words.at(0) == "to" {
		return nil // "I need to lock the door"
	}
	if g := plain.match(clockFrame); g != nil {
		return &Request{Clock: strings.Replace(slices.Concat(g[1], g[2]).String(), "day", "date", 1)}
	} else if plain.match(undoing) != nil {
		return &Request{Undo: true}
	}
	asked := strings.HasSuffix(strings.TrimSpace(text), "?") && !g[0].has("you", "please", "we", "possible") && !p.wanted
	for _, parse := range []func() *Request{func() *Request { return p.commands(asked) }, func() *Request { return p.timer(plain) },
		func() *Request { return p.list(plain) }, func() *Request { return p.play(plain) }, p.weather, func() *Request { return p.question(asked) }} {
		if r := parse(); r != nil {
			r.Doubt = asked && r.Actions != nil
			return r
		}
		p.Context = context
	}
	return nil
}

func (p *parser) commands(asked bool) *Request {
	w, delay := p.words, time.Duration(0)
	if first, _ := lookUp(w); w.match(dangling) != nil && !w.has("them") || asked && first.role != "verb" && first.role != "more" && first.role != "way" {
		return nil
	}
	if g := w.match(delayed); g != nil {
		w, delay = slices.Concat(g[2], g[3]), slices.Concat(g[1], g[4])[0].length
		if w = w.match(padded)[2]; delay <= 0 {
			return nil
		}
	}
	if g := w.match(delegated); g != nil && len(p.only(g[1], func(e *home.Entity) bool { return e.Takes(home.Dock) }, nil).entities) > 0 {
		w = slices.Concat(g[2], words{{text: "with"}}, g[1])
	} else if g := w.match(complaint); g != nil {
		w = slices.Concat(g[2], g[1], g[3])
	}
	last := p.Last
	// Whisper's commas mean little, so they part clauses only if nothing else works.
	for _, way := range [][2]bool{{true, false}, {false, false}, {true, true}} {
		p.Last, p.joined = last, false
		if r := p.sentence(w, way[0], way[1]); r != nil {
			r.Delay = delay
			return r
		}
	}
	return nil
}

// sentence reads one clause or several, all of which must be commands.
func (p *parser) sentence(w words, whole, commas bool) *Request {
	var except []clause
	if g := w.match(excepting); g != nil {
		if w, except = g[1], p.clauses(g[2], whole, commas); except == nil {
			return nil
		}
	}
	clauses := p.clauses(w, whole, commas)
	if g := w.match(corrected); g != nil {
		if mended := p.correction(g[1], g[2], whole, commas); mended != nil {
			clauses = mended
		}
	}
	p.share(clauses)
	r := &Request{Named: true}
	for _, c := range clauses {
		if !p.command(c, except, r) {
			return nil
		}
		p.joined = true
	}
	if r.Choices != nil {
		r.Actions = nil
	} else if r.Actions == nil {
		return nil
	}
	return r
}

// correction reads "turn on the lamp, no, the fan". What is taken back must itself have begun as a command.
func (p *parser) correction(first, second words, whole, commas bool) []clause {
	before, after := p.clauses(first, whole, false), p.clauses(second, whole, commas)
	opening, _ := lookUp(slices.Concat(first, second))
	if len(after) == 0 || opening.role != "verb" && opening.role != "more" || Hedged(first.String()) {
		return nil
	}
	if len(before) == 1 && !after[0].deed.said() {
		after[0].deed = before[0].deed
	} else if len(before) == 1 && (!after[0].target.said() || after[0].pronoun && len(after[0].names) == 0) {
		after[0].target = before[0].target
	} else if len(before) > 1 {
		return nil // it may take back one of them, or all
	}
	return after
}

// clauses splits w at each "and" or "then" that is not part of a name.
func (p *parser) clauses(w words, whole, commas bool) (all []clause) {
	start := 0
	for i := 0; i <= len(w); i += max(1, p.nameAt(w[min(i, len(w)):], p.isName)) {
		joins := w.at(i) == "and" || w.at(i) == "then" || w.at(i) == "also"
		if i < len(w) && !joins && (!commas || !w[i].stop) {
			continue
		}
		if i > start {
			c, ok := p.tag(w[start:i], whole, p.wanted)
			if !ok {
				return nil
			}
			all = append(all, c)
		}
		if start = i; joins {
			start++
		}
	}
	return all
}

// share lets clauses borrow what they leave out: "turn the hall and porch lights off".
func (p *parser) share(all []clause) {
	for i := 1; i < len(all); i++ {
		if !all[i].deed.said() && all[i].verb == "" && all[i-1].deed.said() {
			all[i].deed = all[i-1].deed
		}
	}
	for i := len(all) - 2; i >= 0; i-- {
		c, next := &all[i], all[i+1]
		if !c.deed.said() {
			c.deed = next.deed
		}
		places, rest := p.placesIn(c.names)
		nextPlaces, nextRest := p.placesIn(next.names)
		kind := nextRest[max(0, len(nextRest)-1):]
		switch {
		case c.deed != next.deed || len(kind) == 0:
		case len(rest) == 0 && places != nil && (generic[kind[0].text] || kind[0].plural):
			c.names = slices.Concat(c.names, kind)
		case places == nil && len(nextPlaces) == 1 && len(rest) == 1 && generic[rest[0].text] && next.names[0].text == nextRest[0].text:
			c.names = slices.Concat(c.names, nextPlaces[0].name)
		case len(rest) > 0 && kind[0].plural && !generic[rest[len(rest)-1].text] && !p.isName(c.names.String()):
			c.names = slices.Concat(c.names, words{{text: kind[0].text}})
		}
	}
}
