package grammar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"voiceloop/home"
)

// verbs gives the ops that a verb may mean. An entity gets the first that it takes.
var verbs = map[string][]home.Op{
	"on": {home.On, home.Run, home.Start}, "off": {home.Off}, "open": {home.Open}, "close": {home.Close}, "lock": {home.Lock}, "unlock": {home.Unlock},
	"arm": {home.Arm}, "disarm": {home.Disarm}, "start": {home.Start, home.Run, home.Resume, home.On}, "run": {home.Run, home.Start},
	"stop": {home.Stop, home.Dock, home.Pause, home.Off}, "pause": {home.Pause}, "resume": {home.Resume, home.Start}, "next": {home.Next},
	"previous": {home.Previous}, "mute": {home.Mute}, "unmute": {home.Unmute}, "dock": {home.Dock}, "clean": {home.Start},
}

var (
	scales = map[string]home.Op{"brightness": home.Brightness, "volume": home.Volume, "speed": home.Speed, "position": home.Position,
		"temperature": home.Temperature, "warmth": home.Warmth}
	// mainScale is the one that a bare value sets.
	mainScale = map[string]home.Op{"light": home.Brightness, "fan": home.Speed, "cover": home.Position, "valve": home.Position,
		"media_player": home.Volume, "climate": home.Temperature, "water_heater": home.Temperature}
	// steps are how far "up" goes. "A bit" is half, but a whole degree.
	steps = map[home.Op]float64{home.Brightness: 20, home.Volume: 10, home.Speed: 25, home.Position: 30, home.Temperature: 1, home.Warmth: 800}
)

// settled returns the clause with its verb and particle made one, and whether they agree.
func (c clause) settled() (_ clause, ok bool) {
	switch c.verb {
	case "light":
		c.verb, c.pronoun, c.names = "on", false, append(slices.Clip(c.names), word{text: "light", plural: !c.names.has("light")})
	case "close":
		if c.particle == "off" { // "shut it off"
			c.verb = "off"
		}
	case "lockup":
		c.verb, c.all = "lock", c.all || len(c.names) == 0
	}
	switch adjusts := c.valued || c.way != 0 || c.colour != "" || c.mode != ""; {
	case c.way != 0 && !c.valued && (c.particle == "on" || c.verb == "on"): // "turn on the dimmer"
		return c, false
	case c.verb == "" || c.verb == "set" || c.verb == "ensure":
		c.verb = cmp.Or(c.particle, c.verb)
	case c.particle == "off" && c.verb != "off":
		return c, false
	case adjusts && c.verb != "on" && c.verb != "open" && c.verb != "close":
		return c, false
	}
	return c, c.verb != "off" || !c.valued && c.way == 0 && c.colour == "" && c.mode == ""
}

// action returns what the clause does to e. Its op is empty if the clause cannot be meant for e.
func (c clause) action(e *home.Entity) home.Action {
	domain, a := e.Domain(), home.Action{}
	moves := domain == "cover" || domain == "valve"
	switch {
	case c.colour != "":
		a = home.Action{Op: home.Colour, Text: c.colour}
	case c.mode != "":
		a = home.Action{Op: home.Mode, Text: c.mode}
	case domain == "cover" && c.way != 0 && !c.valued && !c.bit && c.scale == "":
		a.Op = map[bool]home.Op{true: home.Open, false: home.Close}[c.way > 0]
	case c.valued || c.way != 0 || c.bit && moves:
		a = c.adjustment(e)
	case c.scale != "" && c.scale != "volume":
	case c.scale != "": // "turn the sound off"
		a.Op = map[string]home.Op{"off": home.Mute, "mute": home.Mute, "on": home.Unmute, "unmute": home.Unmute}[c.verb]
	case c.verb == "toggle":
		a.Op = map[bool]home.Op{true: home.On, false: home.Off}[e.Is("off")]
	case c.verb == "set" && domain == "scene" && c.names.String() != "scene":
		a.Op = home.Run
	case domain == "valve" && (c.verb == "on" || c.verb == "start" || c.verb == "run"):
		a.Op = home.Open
	case domain == "valve" && (c.verb == "off" || c.verb == "stop"):
		a.Op = home.Close
	case c.verb == "off" && (domain == "vacuum" || domain == "lawn_mower"), c.verb == "off" && c.names.has("music", "song"):
		c.verb = "stop"
		return c.action(e)
	case c.verb == "on" && domain == "media_player" && c.names.has("music"):
		a.Op = home.Resume
	default:
		if at := slices.IndexFunc(verbs[c.verb], e.Takes); at >= 0 {
			a.Op = verbs[c.verb][at]
		}
	}
	if !e.Takes(a.Op) {
		return home.Action{}
	}
	return a
}

func (c clause) adjustment(e *home.Entity) home.Action {
	domain := e.Domain()
	a := home.Action{Op: cmp.Or(scales[c.scale], map[string]home.Op{"degree": home.Temperature, "kelvin": home.Warmth}[c.unit], mainScale[domain]), Value: c.value}
	way := c.way
	if a.Op == home.Temperature && (c.unit == "kelvin" || c.value >= 1000 || domain == "light" && !c.valued) {
		a.Op, way = home.Warmth, -way // a warmer light has fewer kelvin
	}
	if c.verb == "open" || c.verb == "close" {
		if a.Op != home.Position {
			return home.Action{}
		} else if !c.valued {
			way = map[string]float64{"open": 1, "close": -1}[c.verb]
		}
	}
	switch percent := a.Op != home.Temperature && a.Op != home.Warmth; {
	case percent && c.unit != "" && c.unit != "percent", !percent && (c.unit == "percent" || c.vague || c.fully),
		a.Op == home.Warmth && c.valued && c.value < 1000 && way == 0,
		domain == "media_player" && c.scale == "" && c.unit == "" && way == 0,                            // it may be a channel
		a.Op == home.Temperature && c.scale == "" && way != 0 && c.names.has("ac", "air") && !c.absolute: // to turn that up may be to make it colder
		return home.Action{}
	case c.fully && !c.valued:
		a.Value = max(100*way, map[home.Op]float64{home.Brightness: 1}[a.Op])
	case !c.valued && c.bit:
		a.Value, a.Relative = way*max(1, steps[a.Op]/2), true
	case !c.valued:
		a.Value, a.Relative = way*steps[a.Op], true
	case way != 0 && !c.absolute:
		a.Value, a.Relative = way*c.value, true
	}
	return a
}

// usual returns the domains that the clause is about when it names no kind of thing.
func (c clause) usual() []string {
	switch {
	case c.everything && c.verb == "off":
		return []string{"light", "fan", "media_player"} // and no switch, which may be a freezer's
	case c.scale == "temperature" && c.unit != "kelvin", c.unit == "degree", c.mode != "":
		return []string{"climate"}
	case c.scale == "volume", slices.Contains([]string{"pause", "resume", "next", "previous", "mute", "unmute", "stop"}, c.verb):
		return []string{"media_player"}
	case c.scale == "speed":
		return []string{"fan"}
	}
	return strings.Fields(cmp.Or(map[string]string{"clean": "vacuum", "dock": "vacuum lawn_mower", "lock": "lock", "unlock": "lock", "arm": "alarm_control_panel",
		"disarm": "alarm_control_panel", "open": "garage", "close": "garage", "start": "none", "run": "none"}[c.verb], "light"))
}

// find returns the entities that a settled clause is for.
func (p *parser) find(c clause) found {
	usual := c.usual()
	s := search{target: c.target, fits: func(e *home.Entity) bool { return c.action(e).Op != "" },
		usual: func(e *home.Entity) bool {
			return slices.Contains(usual, e.Domain()) || usual[0] == "garage" && e.Class() == "garage" && c.names.has("garage")
		},
		likely: func(e *home.Entity) bool {
			return e.Domain() != "media_player" || e.Is(map[bool]string{true: "paused", false: "playing"}[c.action(e).Op == home.Resume])
		}}
	if recent := s; c.pronoun && len(c.names) > 0 { // "that light"
		recent.fits = func(e *home.Entity) bool { return s.fits(e) && slices.Contains(p.Last, e) }
		if f := p.resolve(recent); f.entities != nil {
			return f
		}
	}
	if len(c.names) > 0 || c.here || c.house || c.everything || c.all && !c.pronoun {
		return p.resolve(s)
	}
	// With no target, it is the last thing, or else something that can only be meant for the room.
	if last := home.Only(p.Last, s.fits); last != nil && (c.pronoun && c.scale == "" || len(home.Only(last, s.usual)) > 0 && usual[0] != "lock" && c.verb != "on" && c.verb != "off" ||
		p.joined || c.scale == "temperature" && c.way != 0 && c.pronoun) {
		return found{entities: last}
	}
	if c.way != 0 && c.scale == "" && !c.valued && c.pronoun {
		c.scale, usual = "volume", []string{"media_player"}
	}
	switch heard := usual[0] == "media_player"; {
	case heard && (c.scale == "" || !c.valued && c.verb == "" && !p.words.has("volume")) || heard && c.pronoun:
		// A bare "skip" or "stop" may be said to the assistant, so it takes a player that is near and busy.
		s.fits = func(e *home.Entity) bool {
			return c.action(e).Op != "" && (s.likely(e) || c.verb == "unmute") && (e.In(p.Room) || e.Called(p.Player) || p.Room == nil && c.verb != "stop")
		}
		if c.verb == "resume" && p.words.has("continue") || c.verb == "previous" && p.words.has("last") {
			return found{}
		}
	case heard, c.scale == "brightness" || c.scale == "warmth", usual[0] == "climate" && (c.scale != "" || c.verb != "" || p.wanted), c.verb == "dock" && p.words.has("base", "charger"), c.colour != "" && p.words.has("colour"):
	default:
		return found{}
	}
	return p.resolve(s)
}

// clean handles a vacuum that is sent to a place, where it need not be already.
func (p *parser) clean(c clause) (a home.Action, f found) {
	places, rest := p.placesIn(c.names)
	area := p.Room
	rest = slices.DeleteFunc(rest, func(w word) bool { return w.text == "floor" })
	if len(places) == 1 {
		area = places[0].places[0]
	} else if !c.here || places != nil {
		return a, f
	}
	const cleansAreas = 16384 // of a vacuum's features
	vacuum := func(e *home.Entity) bool { return e.Domain() == "vacuum" }
	f = p.resolve(search{target{names: rest}, vacuum, vacuum, func(e *home.Entity) bool { return e.In(area) }})
	if f.entities == nil || area == nil || c.verb == "start" && len(rest) == 0 {
		return a, found{}
	}
	features, known := f.entities[0].State().Number("supported_features")
	floor := slices.ContainsFunc(p.Catalogue.Places, func(other *home.Place) bool { return other.Floor == area })
	if f.entities[0].In(area) && (floor || known && int(features)&cleansAreas == 0) {
		return home.Action{Op: home.Start}, f
	} else if floor {
		return a, found{}
	}
	return home.Action{Op: home.Tidy, Text: area.ID}, f
}

// command adds a clause's actions to the request, and says whether it has any.
func (p *parser) command(c clause, except []clause, r *Request) bool {
	if c.colour != "" && c.valued { // "red at 50 percent"
		level := c
		level.colour, c.valued, c.unit, c.scale = "", false, "", ""
		return p.command(c, except, r) && p.command(level, except, r)
	}
	bare := c.verb == "" && c.particle != "" && !c.target.said() // "on and off"
	c, ok := c.settled()
	if !ok || bare {
		return false
	}
	act, f := c.action, p.find(c)
	if c.verb == "clean" || c.verb == "start" && f.entities == nil {
		if tidy, vacuum := p.clean(c); vacuum.entities != nil {
			act, f = func(*home.Entity) home.Action { return tidy }, vacuum
		}
	}
	for _, other := range except {
		other.all = true
		kept := func(e *home.Entity) bool { return slices.Contains(f.entities, e) }
		spared := p.resolve(search{other.target, kept, kept, nil}).entities
		if f.entities = home.Only(f.entities, func(e *home.Entity) bool { return !slices.Contains(spared, e) }); spared == nil || other.deed.said() || f.unsure {
			return false
		}
	}
	// "Turn off the kitchen" may be the start of "the kitchen fan".
	_, things := p.placesIn(c.names)
	if r.Named = r.Named && f.named && len(things) > 0; f.unsure {
		r.Choices = f.entities
		return true
	}
	// In a crowd, one that cannot be reached is no news.
	if reachable := home.Only(f.entities, func(e *home.Entity) bool { return !e.Is("unavailable") }); reachable != nil {
		f.entities = reachable
	}
	first := len(r.Actions)
	for _, e := range f.entities {
		a := act(e)
		at := slices.IndexFunc(r.Actions[first:], func(other home.Action) bool { return other.Op == a.Op })
		if at < 0 {
			a.Whole, at = f.whole, len(r.Actions)-first
			r.Actions = append(r.Actions, a)
		}
		r.Actions[first+at].Entities = append(r.Actions[first+at].Entities, e)
	}
	for i := range r.Actions[first:] {
		r.Actions[first+i].Label = label(r.Actions[first+i])
	}
	p.Last = f.entities
	return f.entities != nil
}

// label names several entities at once.
func label(a home.Action) string {
	if len(a.Entities) < 3 && !a.Whole {
		return ""
	}
	first := a.Entities[0]
	noun := cmp.Or(map[string]string{"light": "lights", "fan": "fans", "lock": "locks", "switch": "switches", "media_player": "players", "cover": "covers"}[first.Domain()], "things")
	if first.Domain() == "cover" && first.Class() != "" && first.Class() != "garage" {
		noun = first.Class() + "s"
	}
	for _, e := range a.Entities {
		if e.Domain() != first.Domain() && !slices.Contains([]string{e.Domain(), first.Domain()}, "switch") || e.Class() != first.Class() && first.Domain() == "cover" {
			noun = "things"
		}
	}
	if first.Area != nil && len(home.Only(a.Entities, func(e *home.Entity) bool { return e.Area != first.Area })) == 0 {
		return fmt.Sprintf("%d %s in the %s", len(a.Entities), noun, first.Area.Names[0])
	}
	return fmt.Sprint(len(a.Entities), " ", noun)
}
