package grammar

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"voiceloop/home"
)

// kinds gives the words for every thing of a domain, or of a domain and class.
var kinds = table(`light=light lighting, fan=fan, switch=switch, switch.outlet=outlet plug socket, input_boolean=switch, lock=lock door deadbolt, cover=cover, ` +
	`cover.blind=blind shade, cover.shade=shade blind, cover.curtain=curtain drape, cover.shutter=shutter, cover.awning=awning, cover.window=window, ` +
	`cover.door=door, cover.gate=gate, cover.garage=garage door, valve=valve, climate=thermostat heating heat heater ac air conditioning conditioner climate, ` +
	`media_player=media player music song track item episode show movie playback audio playing, media_player.tv=tv, media_player.speaker=speaker, ` +
	`vacuum=vacuum robot cleaner hoover vacuuming cleaning, lawn_mower=mower lawn mowing grass, scene=scene, script=script routine, button=button, input_button=button, ` +
	`todo=list todo, humidifier=humidifier, alarm_control_panel=alarm security system, person=person people, weather=weather, sensor=sensor, binary_sensor=sensor, ` +
	`binary_sensor.door=door, binary_sensor.garage_door=garage door, binary_sensor.window=window, binary_sensor.motion=motion, sensor.humidity=humidity, sensor.battery=battery`)

// generic has all of those words.
var generic = func() map[string]bool {
	all := map[string]bool{}
	for _, list := range kinds {
		for text := range strings.FieldsSeq(list) {
			all[text] = true
		}
	}
	return all
}()

// alike are words that are tried when a name's own do not fit.
var alike = table(`lamp=light, light=lamp, couch=sofa, sofa=couch, lounge=living, hall=hallway, hallway=hall, blind=curtain, curtain=blind, shade=curtain, ` +
	`rear=back, back=rear, grocery=shopping, grocerie=shopping, shopping=grocery, garden=yard, yard=garden, fridge=refrigerator, refrigerator=fridge, speaker=player, tv=player, bath=bathroom, plug=switch, outlet=switch`)

// Index is a catalogue's names, ready to be looked up. It may be used concurrently.
type Index struct {
	Catalogue *home.Catalogue
	entries   []*entry
	// names has those of entities with more than one word, and all those of places.
	names  map[string]bool
	places map[string][]*home.Place
	// vocabulary has the words of all names, and controlled those of things that are not only read.
	vocabulary, controlled map[string]bool
	longest                int // of the names, in words
}

// entry is the words that can stand for an entity.
type entry struct {
	*home.Entity
	names            []words
	own, where, kind []string
}

// New indexes a catalogue.
func New(catalogue *home.Catalogue) *Index {
	x := &Index{Catalogue: catalogue, names: map[string]bool{}, places: map[string][]*home.Place{}, vocabulary: map[string]bool{}, controlled: map[string]bool{}}
	learn := func(name string) words {
		w := read(name)
		if w.at(0) == "the" && len(w) > 1 {
			w = w[1:]
		}
		for _, one := range w {
			x.vocabulary[one.text] = true
		}
		x.longest = max(x.longest, len(w))
		return w
	}
	where := map[*home.Place][]string{}
	for _, place := range catalogue.Places {
		for _, name := range place.Names {
			w := learn(name)
			x.names[w.String()], x.places[w.String()], where[place] = true, append(x.places[w.String()], place), append(where[place], w.texts()...)
		}
	}
	for _, e := range catalogue.Exposed {
		n := &entry{Entity: e, kind: strings.Fields(kinds[e.Domain()] + " " + kinds[e.Domain()+"."+e.Class()])}
		for _, name := range e.Names {
			if w := learn(name); len(w) > 0 {
				n.names, n.own = append(n.names, w), append(n.own, w.texts()...)
				x.names[w.String()] = x.names[w.String()] || len(w) > 1
				n.kind = append(n.kind, impliedKinds(e, w)...)
			}
		}
		if e.Area != nil {
			n.where = slices.Concat(where[e.Area], where[e.Area.Floor])
		}
		for _, text := range n.own {
			x.controlled[text] = x.controlled[text] || !slices.Contains([]string{"sensor", "binary_sensor", "weather", "person"}, e.Domain())
		}
		x.entries = append(x.entries, n)
	}
	return x
}

// impliedKinds returns what a name says that a thing is, where its domain says little.
func impliedKinds(e *home.Entity, name words) []string {
	switch last := name[len(name)-1].text; e.Domain() {
	case "switch", "input_boolean":
		return []string{strings.Replace(last, "lamp", "light", 1)}
	case "light", "fan":
		return nil
	case "lock":
		return []string{last}
	}
	return name.texts()
}

// nameAt returns the length of the longest name in set that w starts with.
func (x *Index) nameAt(w words, known func(name string) bool) int {
	for n := min(len(w), x.longest); n > 0; n-- {
		if known(w[:n].String()) {
			return n
		}
	}
	return 0
}

// mention is a name in a sentence, and the places that have it.
type mention struct {
	name   words
	places []*home.Place
}

// placesIn returns the places that w names, and its other words.
func (x *Index) placesIn(w words) (all []mention, rest words) {
	for len(w) > 0 {
		n := x.nameAt(w, func(name string) bool { return x.places[name] != nil })
		if n == 0 {
			rest, n = append(rest, w[0]), 1
		} else {
			all = append(all, mention{w[:n], x.places[w[:n].String()]})
		}
		w = w[n:]
	}
	return all, rest
}

var sounds = strings.NewReplacer("ght", "t", "mb", "mp", "ck", "k", "ph", "f", "c", "k", "z", "s", "oo", "o", "ou", "o", "oa", "o", "ll", "l", "ee", "ea", "y", "i")

func sound(text string) string { return strings.TrimSuffix(sounds.Replace(text), "e") }

// mend respells words that Whisper has split, joined or slightly misheard.
func (x *Index) mend(w words) (mended words) {
	known := func(text string) bool { return x.vocabulary[text] || generic[text] }
	for i := 0; i < len(w); i++ {
		one, text := w[i], w[i].text
		_, plain := lexicon[text]
		switch joined := text + w.at(i+1); {
		case joined != text && known(joined) && (!known(text) || !known(w.at(i+1)) || x.places[joined] != nil) && x.nameAt(w[i:], x.isName) < 2:
			one.text, one.plural, one.end = joined, w[i+1].plural, w[i+1].end
			i++
		case text == "of" && (w.at(i-1) == "turn" || w.at(i-1) == "switch" || i == len(w)-1 && w.at(0) == "turn"):
			one.text = "off"
		case known(text) || plain || common[text] || alike[text] != "" || one.numeric || len(text) < 4:
		default:
			if cut := x.split(text, known); cut > 0 {
				first := one
				first.text, first.plural, one.text, one.stop = text[:cut], false, text[cut:], false
				mended = append(mended, first)
			} else {
				one.text = x.nearest(text)
			}
		}
		mended = append(mended, one)
	}
	return mended
}

func (x *Index) isName(name string) bool { return x.names[name] }

func (*Index) split(text string, known func(string) bool) int {
	for cut := 3; cut <= len(text)-3; cut++ {
		if known(text[:cut]) && known(text[cut:]) {
			return cut
		}
	}
	return 0
}

// nearest returns the one word of the home's that text may be a mishearing of, or else text.
func (x *Index) nearest(text string) string {
	var near []string
	allowed, heard := (len(text)-2)/4, sound(text) // a letter from six letters on, and two from ten
	for _, vocabulary := range []map[string]bool{x.vocabulary, generic} {
		for other := range vocabulary {
			if other[0] != text[0] && other[0] != heard[0] && sound(other[:1]) != heard[:1] || max(len(other)-len(text), len(text)-len(other)) > 2 {
				continue
			}
			if (sound(other) == heard || allowed > 0 && levenshtein.ComputeDistance(text, other) <= allowed) && !slices.Contains(near, other) {
				near = append(near, other)
			}
		}
	}
	if len(near) == 1 {
		return near[0]
	}
	return text
}
