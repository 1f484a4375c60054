package home

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// mostNamed is how many things a sentence lists before it counts the rest.
const mostNamed = 4

// The returns an entity's name as a sentence has it.
func The(e *Entity) string {
	name, domain := fmt.Sprintf("%.80s", e.Names[0]), e.Domain()
	if first, _, _ := strings.Cut(strings.ToLower(name), " "); first == "the" || first == "my" || strings.HasSuffix(first, "'s") ||
		domain == "person" || domain == "scene" || domain == "script" {
		return name
	}
	return "the " + name
}

// List joins phrases with commas and a last word, such as "and".
func List(phrases []string, last string) string {
	if len(phrases) > mostNamed+1 {
		phrases = append(phrases[:mostNamed:mostNamed], fmt.Sprint(len(phrases)-mostNamed, " more"))
	}
	if n := len(phrases) - 1; n > 0 {
		return strings.Join(phrases[:n], ", ") + " " + last + " " + phrases[n]
	}
	return strings.Join(phrases, "")
}

// Names lists entities, with the rooms of any that share a name.
func Names(entities []*Entity, last string) string {
	names, uses := make([]string, len(entities)), map[string]int{}
	for _, e := range entities {
		uses[e.Names[0]]++
	}
	for i, e := range entities {
		if names[i] = The(e); uses[e.Names[0]] > 1 && e.Area != nil {
			names[i] += " in the " + e.Area.Names[0]
		}
	}
	return List(names, last)
}

// Sentence gives text a capital and a full stop.
func Sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}

func figure(value float64) string { return strconv.FormatFloat(math.Round(10*value)/10, 'f', -1, 64) }

// Target names what the action is done to.
func (a Action) Target() string {
	if len(a.Entities) > 1 && a.Label != "" {
		return a.Label
	}
	return Names(a.Entities, "and")
}

func (a Action) phrase(pattern, relative string) string {
	detail := a.Text
	if a.Op == Mode || a.Op == Tidy {
		detail = strings.ReplaceAll(detail, "_", " ")
	}
	if _, scaled := scales[a.Op]; scaled {
		value, err := a.target(a.Entities[0])
		if err != nil {
			value = a.Value
		}
		if detail = figure(value); a.Relative && (len(a.Entities) > 1 || err != nil) {
			pattern = relative + map[bool]string{true: " up %s", false: " down %s"}[a.Value > 0]
		}
	}
	return strings.NewReplacer("%s", a.Target(), "#", detail).Replace(pattern)
}

// String says what the action will do, such as "turn off the lamp".
func (a Action) String() string { return a.phrase(manners[a.Op].do, "turn") }

// Did is the sentence for when it has worked. It is made from the states before.
func (a Action) Did() string { return a.phrase(manners[a.Op].did, "Turned") + "." }

// sensed gives the words for a binary sensor's on and off.
var sensed = map[string][2]string{
	"door": {"open", "closed"}, "garage_door": {"open", "closed"}, "window": {"open", "closed"}, "opening": {"open", "closed"},
	"lock": {"unlocked", "locked"}, "motion": {"occupied", "clear"}, "occupancy": {"occupied", "clear"}, "presence": {"home", "away"},
	"moisture": {"wet", "dry"}, "battery": {"low", "normal"},
}

// Word is its state as people say it.
func (e *Entity) Word() string {
	state := e.State()
	if words, known := sensed[e.Class()]; known && e.Domain() == "binary_sensor" && (state.Value == "on" || state.Value == "off") {
		return words[map[string]int{"off": 1}[state.Value]]
	}
	return strings.ReplaceAll(cmp.Or(map[string]string{"not_home": "away"}[state.Value], state.Value, "unknown"), "_", " ")
}

// Reading is where it stands on an op's scale if it shows that, and otherwise its state.
func (e *Entity) Reading(op Op) string {
	state := e.State()
	if level, shown := state.level(op); shown && state.Value != "off" {
		if op == Temperature {
			return figure(level) + " degrees"
		}
		return figure(math.Round(level)) + map[bool]string{true: " kelvin", false: " percent"}[op == Warmth]
	}
	if number, err := strconv.ParseFloat(state.Value, 64); err == nil {
		return strings.TrimSpace(figure(number) + " " + state.Text("unit_of_measurement"))
	}
	return e.Word()
}
