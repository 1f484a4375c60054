package grammar

import (
	"slices"
	"strconv"
	"strings"
)

// sense is what a phrase contributes to a clause.
type sense struct{ role, value string }

// senses has, on each line, a role, perhaps with a value, and the phrases that have it.
const senses = `
verb set: set, change, turn, switch, make, put, adjust, get, bring, flip, flick, transition, move, pull, roll, crank, bump, power, pop
verb on: activate, enable, fire up, switch on
verb off: deactivate, disable, kill, cut, shut off, shut down, power down, put out
verb light: light up, light it up, illuminate
verb open: open, open up
verb close: close, shut, close up
verb lock: lock, secure, engage
verb lockup: lock up
verb unlock: unlock
verb arm: arm
verb disarm: disarm
verb start: start, begin, start up, mow
verb run: run, trigger, execute, launch, press, push
verb stop: stop, cancel, halt
verb pause: pause
verb resume: resume, unpause, play, continue, keep playing
verb next: skip, next, skip ahead, skip forward, play the next, play next, play the next 1, next 1, go to the next
verb previous: previous, go back, go back a, replay, skip back, play the last, play the previous, last
verb mute: mute, silence
verb unmute: unmute
verb dock: dock, return, go home, go back to base, go to base, send, recall, park
verb clean: clean, vacuum, hoover, clean up
verb toggle: toggle
verb ensure: make sure, make sure that, ensure
particle on: on
particle off: off, out
result open: opened
result close: closed
result lock: locked
way 1: up, increase, raise, lift, higher, more, boost
way -1: down, decrease, lower, reduce, tone down, less, drop
more brightness 1: brighten, brighten up, brighter, more light
more brightness -1: dim, dimmer, darker, darken, less bright, less light
more volume 1: louder
more volume -1: quieter, softer
more speed 1: faster, speed up
more speed -1: slower, slow down, slow
more temperature 1: warmer, hotter, warm up
more temperature -1: cooler, colder, cool down
scale brightness: brightness, bright
scale volume: volume, sound
scale speed: speed
scale position: position
scale temperature: temperature
scale warmth: colour temperature, warmth
level 100: max, maximum, highest, full, brightest, high, full blast
level 50: half, halfway, half way, medium
level 75: three quarters, three quarters of the way
level 25: low, a quarter
level 1: min, minimum, lowest, dimmest
kelvin 1900: candle light, candlelight
kelvin 2700: warm white, soft white, warm
kelvin 4000: cool white, to cool white, cold white, neutral white
kelvin 6500: daylight, day light
mode heat: to heat, to heating, heat mode
mode cool: to cool, to cooling, cool mode
mode auto: to auto, auto mode
colour: red, orange, yellow, green, blue, purple, pink, white, violet, magenta, cyan, turquoise, teal, gold, lavender, lime, indigo, brown, light blue, dark blue
unit percent: percent, per cent
unit degree: degree, celsius, fahrenheit, c, f
unit kelvin: kelvin, k
bit: a bit, a little, a little bit, a touch, a tad, slightly, a notch
fully: all the way, fully, completely
all: all, every, every single, each
both: both
everything: everything
house: in the house, the house, house, whole house, entire house, throughout the home, throughout the house, in the home, everywhere, in every area, in every room, the apartment
here: here, in here, this room, this area, the room
pronoun: it, them, that, those, these, this
base: to base, to the base, to dock, to the dock, to its dock, to its base, to the charger, to its charger, to the charging dock, to the charging station, to its charging station, home
filler: the, the 1, my, our, of, in, at, to, by, for, please, colour, again, what is playing
loose: back, level, inside, over
aside: with, some
`

var lexicon, longestPhrase = func() (all map[string]sense, longest int) {
	all = map[string]sense{}
	for line := range strings.Lines(strings.TrimSpace(senses)) {
		head, phrases, _ := strings.Cut(strings.TrimSpace(line), ": ")
		role, value, _ := strings.Cut(head, " ")
		for phrase := range strings.SplitSeq(phrases, ", ") {
			w := read(phrase)
			all[w.String()], longest = sense{role, value}, max(longest, len(w))
		}
	}
	return all, longest
}()

// common words carry the sense of a sentence that is no command, and are never taken for a misheard name.
var common = func() map[string]bool {
	all := map[string]bool{}
	for _, w := range read(`never nothing unless until when whenever while after before later tomorrow tonight today yesterday morning evening night should would could ` +
		`might must maybe about what which where were does have been keep leave left forget remember think said told want wanted need like love hate time timer then than ` +
		`except only also there their they your turned turning locked unlocked opened closed stopped started playing still right work working many much long`) {
		all[w.text] = true
	}
	return all
}()

// lookUp returns the sense of the longest phrase that w starts with, and its length.
func lookUp(w words) (sense, int) {
	for n := min(len(w), longestPhrase); n > 0; n-- {
		if s, found := lexicon[w[:n].String()]; found {
			return s, n
		}
	}
	return sense{}, 0
}

// deed is what a clause says to do.
type deed struct {
	verb, particle, scale, unit, colour, mode string
	way                                       float64 // up or down
	value                                     float64
	// valued says that there is a value, absolute that it is the one to end at, and vague that it was a word such as "max".
	valued, absolute, vague, bit, fully bool
}

// target is what a clause says to do it to.
type target struct {
	names                                       words
	all, both, everything, house, here, pronoun bool
}

// clause is one command.
type clause struct {
	deed
	target
	timed bool // it is for later, as in "at 7"
}

func (d deed) said() bool {
	return d.verb != "" && d.verb != "set" || d.particle != "" || d.valued || d.way != 0 || d.colour != "" || d.mode != ""
}

func (t target) said() bool {
	return len(t.names) > 0 || t.everything || t.house || t.here || t.pronoun || t.all
}

var determiners = []string{"the", "my", "our"}

// preposition says whether the "on" at i introduces a place, as in "on the first floor".
func preposition(w words, i int) bool {
	return slices.Contains(determiners, w.at(i+1)) && !slices.Contains([]string{"turn", "switch", "put", "back", "flip", "flick", "power", "pop"}, w.at(i-1))
}

// tag reads w as a clause. Whatever has no other sense is part of a name. With whole set, so is any of the
// home's names in full, even one such as "Play Corner". wanted says that "I want" came first.
func (x *Index) tag(w words, whole, wanted bool) (c clause, ok bool) {
	for i, n := 0, 0; i < len(w); i += n {
		var s sense
		s, n = lookUp(w[i:])
		if name := x.nameAt(w[i:], x.isName); whole && name >= max(1, n) && (i > 0 || name > 1 || s.role != "verb") {
			s, n = sense{}, name
		}
		n = max(1, n)
		after, _ := lookUp(w[i+n:])
		if w[i].numeric && s.role == "" && n == 1 {
			if before, _ := lookUp(w[max(0, i-1):i]); after.role == "unit" || before.role == "scale" || before.role == "way" || w.at(i-1) == "to" || w.at(i-1) == "by" ||
				w.at(i-1) == "at" && w.at(0) == "set" { // or else "at 7" is a time
				s = sense{"number", w[i].text}
			}
		}
		if s.role == "colour" {
			s.value = w[i : i+n].String()
		}
		named := i+n < len(w) && after.role == "" // a name follows at once
		if !c.take(s, w, i, named, wanted) {
			if s.role != "" {
				n = 1
			}
			c.names = append(c.names, w[i:i+n]...)
			c.timed = c.timed || w[i].numeric && (w.at(i-1) == "at" || w.at(i-1) == "in")
		}
	}
	return c, !w.has("@") && !c.timed && c.particle != "both"
}

// take adds the sense of the phrase at i, and says whether the clause had room for it.
func (c *clause) take(s sense, w words, i int, named, wanted bool) bool {
	once := func(field *string) bool {
		if *field == "" {
			*field = s.value
		}
		return *field == s.value
	}
	number, _ := strconv.ParseFloat(s.value, 64) // for the roles that have one
	if named && slices.Contains(determiners, w.at(i-1)) && slices.Contains([]string{"way", "more", "particle", "result"}, s.role) {
		return false // "the lower hall light"
	}
	switch s.role {
	case "verb", "result":
		return c.takeVerb(s, w, i, wanted)
	case "particle":
		if (s.value == "off" || !preposition(w, i)) && !once(&c.particle) {
			c.particle = map[bool]string{true: "off", false: "both"}[s.value == "on" && named]
		}
	case "more":
		scale, way, _ := strings.Cut(s.value, " ")
		c.scale = scale
		c.way, _ = strconv.ParseFloat(way, 64)
	case "way":
		if c.way == 0 {
			c.way = number
		}
		return c.way == number || w.at(i) == "more"
	case "scale":
		return once(&c.scale)
	case "number", "level", "kelvin":
		if c.valued || named && s.role != "number" {
			return false
		}
		c.value, c.valued, c.vague, c.absolute = number, true, s.role == "level", s.role != "number" || w.at(i-1) == "to" || w.at(i-1) == "at"
		if w.at(i-1) == "by" && c.way == 0 && !slices.ContainsFunc(w[i:], func(w word) bool { return lexicon[w.text].role == "way" }) {
			c.particle = "both" // "by 20" with no way to go
		}
		if s.role == "kelvin" {
			c.unit = "kelvin"
		}
	case "unit":
		return c.valued && once(&c.unit)
	case "colour":
		return !named && w.at(i-1) != "the" && once(&c.colour)
	case "mode":
		return once(&c.mode)
	case "base":
		return c.verb == "dock"
	case "loose": // "back" may start a name, or be a place
		return !named && !slices.Contains([]string{"the", "in", "out", "at"}, w.at(i-1))
	case "aside":
		return c.verb != "" && w.at(i+1) != "of"
	case "":
		return w.at(i) == "is" && c.verb == "ensure" || w.at(i) == "are" && c.verb == "ensure"
	default:
		flags := map[string]*bool{"bit": &c.bit, "fully": &c.fully, "all": &c.all, "both": &c.both, "everything": &c.everything, "house": &c.house, "here": &c.here, "pronoun": &c.pronoun}
		if flag := flags[s.role]; flag != nil {
			*flag, c.timed = true, c.timed || s.role == "bit" && (w.at(i-1) == "in" || w.at(i-1) == "for")
		}
	}
	return true
}

// anywhere are the verbs that may follow their target, as in "TV pause".
var anywhere = []string{"pause", "resume", "next", "previous", "mute", "unmute", "set", "dock"}

func (c *clause) takeVerb(s sense, w words, i int, wanted bool) bool {
	switch asked := wanted || c.verb == "ensure" || c.verb == "set"; {
	case c.verb == s.value && !generic[w.at(i)]:
		return true
	case c.verb == "" && s.role == "verb" && (len(c.names) == 0 && !generic[w.at(i)] || i == 0 || slices.Contains(anywhere, s.value) && !generic[w.at(i)]),
		asked && i > 0 && !generic[w.at(i)] && slices.Contains([]string{"open", "close", "lock", "pause", "mute"}, s.value):
		c.verb = s.value
		return true
	}
	return false
}
