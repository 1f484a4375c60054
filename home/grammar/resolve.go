package grammar

import (
	"slices"

	"voiceloop/home"
)

// found is the entities that a target stands for.
type found struct {
	entities []*home.Entity
	// unsure says that they are only choices. named says that the person gave a name or a place, and whole that they meant the house.
	unsure, named, whole bool
}

// candidate is an entity that accounts for every word of a target.
type candidate struct {
	*entry
	// exact is the length of the name of its own that was said in full, and plural is whether that is one.
	exact  int
	plural bool
}

// cut returns w without the longest of e's names that it has.
func (e *entry) cut(w words) (rest, name words) {
	rest = w
	for _, own := range e.names {
		for i := 0; len(own) > len(name) && i+len(own) <= len(w); i++ {
			if slices.EqualFunc(own, w[i:i+len(own)], func(a, b word) bool { return a.text == b.text }) {
				rest, name = slices.Concat(w[:i], w[i+len(own):]), own
			}
		}
	}
	return rest, name
}

func (e *entry) explains(text string) bool {
	return slices.Contains(e.own, text) || slices.Contains(e.kind, text) || slices.Contains(e.where, text)
}

// at says whether e fits a place that was named. One that is named after the place does, wherever it is.
func (e *entry) at(m mention) bool {
	return slices.ContainsFunc(m.places, e.In) || !slices.Contains(e.where, m.name[0].text) &&
		slices.ContainsFunc(e.names, func(own words) bool { return len(own) > len(m.name) && own[:len(m.name)].String() == m.name.String() })
}

func (x *Index) candidates(w words, fits func(*home.Entity) bool) (all []candidate) {
	places, unplaced := x.placesIn(w)
	for _, e := range x.entries {
		if slices.ContainsFunc(w, func(one word) bool { return !e.explains(one.text) }) || !fits(e.Entity) {
			continue
		}
		rest, name := e.cut(w)
		own, others := places, unplaced
		if name != nil {
			own, others = x.placesIn(rest)
		}
		// "The ceiling fan" is a fan, and not the Ceiling Fan Light.
		if last := others.at(len(others) - 1); generic[last] && !slices.Contains(e.kind, last) || slices.ContainsFunc(own, func(m mention) bool { return !e.at(m) }) {
			continue
		}
		all = append(all, candidate{e, len(name), name != nil && name[len(name)-1].plural})
	}
	return all
}

// loosely tries each word's likeness in its place, if the words as they were said fit nothing.
func (x *Index) loosely(w words, fits func(*home.Entity) bool) (all []candidate, changed bool) {
	if all = x.candidates(w, fits); all != nil {
		return all, false
	}
	for i := range w {
		if other := slices.Clone(w); alike[w[i].text] != "" {
			other[i].text = alike[w[i].text]
			// Not every light in a room is a lamp.
			if all = x.candidates(other, fits); w[i].text == "lamp" && (len(all) != 1 || all[0].exact == 0) {
				all = nil
			}
			if copy(w[i:], other[i:i+min(1, len(all))]); len(all) > 0 {
				return all, true
			}
		}
	}
	return nil, false
}

func keep(all []candidate, test func(candidate) bool) []candidate {
	return slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !test(c) })
}

// prefer keeps those that pass, unless none does.
func prefer(all []candidate, test func(candidate) bool) []candidate {
	if passed := keep(all, test); len(passed) > 0 {
		return passed
	}
	return all
}

func entities(all []candidate) (list []*home.Entity) {
	for _, c := range all {
		list = append(list, c.Entity)
	}
	return list
}

// search is how to look for a target's entities.
type search struct {
	target
	// fits says whether a thing can be meant at all, and usual whether it is meant when no kind is named. likely settles a doubt.
	fits, usual, likely func(*home.Entity) bool
}

// resolve returns what a target stands for, which may be nothing.
func (p *parser) resolve(s search) found {
	s.names = slices.Clone(s.names)
	all, loose := p.loosely(s.names, s.fits)
	places, rest := p.placesIn(s.names)
	s.all = s.all || s.both && len(all) == 2
	longest := 0
	for _, c := range all {
		longest = max(longest, c.exact)
	}
	exact := keep(all, func(c candidate) bool { return c.exact == longest && longest > 0 })
	broad := !slices.ContainsFunc(rest, func(w word) bool { return !generic[w.text] })
	plural := len(rest) > 0 && rest[len(rest)-1].plural || s.all || s.everything
	if len(rest) == 0 {
		// A thing with only its room's name is a rival to the room's usual things.
		usual := keep(all, func(c candidate) bool { return s.usual(c.Entity) })
		if rivals := keep(exact, func(c candidate) bool { return !s.usual(c.Entity) }); len(rivals) > 0 {
			return p.one(s, append(rivals, usual...), true)
		}
		all = usual
	}
	inRoom := keep(all, func(c candidate) bool { return c.In(p.Room) })
	if s.here {
		if all, exact = inRoom, keep(exact, func(c candidate) bool { return c.In(p.Room) }); p.Room == nil {
			return p.choose(s, p.candidates(s.names, func(e *home.Entity) bool { return s.fits(e) && (len(rest) > 0 || s.usual(e)) }))
		}
	}
	switch anywhere := places == nil && !s.here; {
	case len(all) == 0:
		return found{}
	case len(exact) > 0 && (!plural || exact[0].plural && !s.all || !broad && !s.all && len(exact) == len(all) && len(all) == 1) && (!broad || !anywhere || len(inRoom) == 0):
		return p.one(s, exact, !broad || !anywhere)
	case anywhere && s.all && !s.house && rest.at(0) == "fan" && len(inRoom) > 0 && len(inRoom) < len(all):
		return p.choose(s, all) // in Home Assistant's own Assist this means the room's
	case anywhere && (s.house || s.all || s.everything):
		return found{entities: entities(all), named: s.house, whole: len(all) > 1}
	case anywhere && len(inRoom) > 0:
		all = inRoom
	case anywhere && len(all) > 1 && (!plural || !together(all)):
		return p.one(s, all, !broad)
	}
	if len(exact) > 0 && !plural {
		all = prefer(all, func(c candidate) bool { return c.exact == longest })
	}
	// Nobody counts the bulbs or the fans in a room. But a place that was only half named may be any of several.
	if lit := all[0].Domain() == "light" || all[0].Domain() == "fan"; (plural || broad && lit && !loose) && (places != nil || s.all || together(all)) {
		return found{entities: entities(all), named: !broad || places != nil}
	}
	return p.one(s, all, !broad || places != nil)
}

func together(all []candidate) bool {
	return !slices.ContainsFunc(all, func(c candidate) bool { return c.Area != all[0].Area })
}

// one returns the single thing that is meant, or else the choices.
func (p *parser) one(s search, all []candidate, named bool) found {
	all = prefer(all, func(c candidate) bool { return c.In(p.Room) })
	if s.likely != nil {
		all = prefer(all, func(c candidate) bool { return s.likely(c.Entity) })
	}
	if all = prefer(all, func(c candidate) bool { return p.Player != "" && c.Called(p.Player) }); len(all) == 1 {
		return found{entities: entities(all), named: named}
	}
	return p.choose(s, all)
}

var (
	ordinal  = frame(`(?:the )?(first |second |third |last )(?:1 )?`)
	allOf    = frame(`(?:both|all|everywhere|all of them|both of them|every room|(?:in )?(?:the )?(?:whole )?house) `)
	pointing = frame(`(?:i mean |i meant |just |only )*(?:the 1 (?:in|on|by) )?(.*?)(?:1 )??`)
)

// choose settles a doubt by the person's answer, if they have given one.
func (p *parser) choose(s search, all []candidate) found {
	answer := p.answer
	if answer == nil || len(all) == 0 {
		return found{entities: entities(all), unsure: len(all) > 0}
	}
	if answer.match(allOf) != nil {
		return found{entities: entities(all), named: true, whole: !together(all) && len(all) > 2}
	}
	p.answer = nil
	defer func() { p.answer = answer }()
	choices, said := entities(all), answer.match(pointing)[1]
	for _, w := range []words{said, said[:max(0, len(said)-1)]} { // "bedroom one", or "the left one"
		c, ok := p.tag(w, true, false)
		if w.at(len(w)-1) == "back" { // which is no filler here
			c.names = append(c.names, w[len(w)-1])
		}
		if ok && c.verb == "" && !c.deed.said() && c.target.said() && (len(w) == len(said) || said.at(len(w)) == "1") {
			c.all = len(s.names) > 0 && s.names[len(s.names)-1].plural && !slices.ContainsFunc(c.names, func(w word) bool { return generic[w.text] })
			offered := func(e *home.Entity) bool { return slices.Contains(choices, e) }
			if f := p.resolve(search{c.target, offered, offered, nil}); f.entities != nil {
				return f
			}
		}
	}
	if g := answer.match(ordinal); g != nil && len(all) <= mostOffered {
		if at := map[string]int{"second": 1, "third": 2, "last": len(all) - 1}[g[1].at(0)]; at < len(all) {
			return found{entities: choices[at : at+1], named: true}
		}
	}
	return found{}
}
