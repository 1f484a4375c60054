package grammar

import (
	"slices"
	"strings"

	"voiceloop/home"
)

// These commands carry the person's own text: an item for a list, or something to play.

var (
	listVerbs = []struct {
		op         home.Op
		verb, link string
	}{{home.Add, "add put write stick", "to on onto in"}, {home.Complete, "check tick cross mark complete", "off from on in"}, {home.Remove, "remove delete take", "off from on in"}}
	listing = frame(`(?:what is on|what do (?:i|we) have on|read me|read out|read|tell me what is on) (.+)`)
	// These are games and idioms, or else are for another time. A title may start with any word.
	unmusical = frame(`(?:.* )?(?:game|quiz|trivia|20 question|chess|with me|with us|role|pretend|along|devil advocate|i spy) .*|` +
		`the (?:next|last|previous) (?:1|song|track) .*|(?:a|an|it|that|something|anything|music|dead|fair|it cool|it safe|it by ear|it back) |` +
		`.+ (?:if|when|whenever|unless|once|until|after|before|tomorrow|tonight|later|@|at \d+|in a (?:bit|while)|every) .*`)
	sorted = frame(`(?:me |us )?(?:some |something |music |song )??(?:(?:the )?(song |track |album |artist |band |playlist |podcast |movie |tv show |radio station |radio )|by |some )?(.+?)(artist |album |playlist )?`)
	sorts  = table(`song=track, band=artist, tv show=tv_show, radio station=radio`)
)

// quote returns the words as they were said.
func (p *parser) quote(w words) string { return p.text[w[0].start:w[len(w)-1].end] }

// only resolves words that must be nothing but a target.
func (p *parser) only(w words, fits, likely func(*home.Entity) bool) found {
	c, ok := p.tag(p.mend(w), true, false)
	if !ok || c.verb != "" || c.valued || c.way != 0 || c.colour != "" || !c.target.said() || c.all || c.house || c.pronoun || c.everything {
		return found{}
	}
	if n := len(c.names); n > 0 {
		c.names[n-1].plural = false
	}
	return p.resolve(search{c.target, fits, fits, likely})
}

func request(a home.Action, f found) *Request {
	if a.Entities = f.entities; f.unsure {
		return &Request{Choices: f.entities}
	}
	return &Request{Actions: []home.Action{a}, Named: f.named}
}

func (p *parser) findList(w words) found {
	w = w.fold(func(rest words) (word, int) {
		return word{text: "todo"}, map[bool]int{true: 2}[rest.at(0) == "to" && rest.at(1) == "do"]
	})
	shopping := func(e *home.Entity) bool { return strings.Contains(strings.ToLower(e.Names[0]), "shopping") }
	return p.only(w, func(e *home.Entity) bool { return e.Domain() == "todo" && (!w.has("todo") || !shopping(e)) }, shopping)
}

func (p *parser) list(w words) *Request {
	if g := w.match(listing); g != nil {
		if f := p.findList(g[1]); len(f.entities) == 1 {
			return &Request{Question: &home.Question{Topic: home.Contents, Entities: f.entities}}
		}
	}
	for _, v := range listVerbs {
		if !slices.Contains(strings.Fields(v.verb), w.at(0)) {
			continue
		}
		start := 1
		if w.at(1) == "off" {
			start++
		}
		for i := start + 1; i < len(w)-1; i++ {
			if !slices.Contains(strings.Fields(v.link), w.at(i)) {
				continue
			}
			name := w[i+1:]
			if name.at(0) == "from" {
				name = name[1:]
			}
			if f := p.findList(name); f.entities != nil {
				return request(home.Action{Op: v.op, Text: strings.TrimSuffix(strings.TrimSuffix(p.quote(w[start:i]), " as done"), " as complete")}, f)
			}
		}
	}
	return nil
}

func (p *parser) play(w words) *Request {
	if w.at(0) != "play" || len(w) < 2 {
		return nil
	}
	w = w[1:]
	player, f := (*home.Entity).PlaysByName, found{}
	for i := 1; i < len(w)-1 && f.entities == nil; i++ {
		if w.at(i) != "on" && w.at(i) != "in" {
			continue
		}
		if f = p.only(w[i+1:], player, nil); f.entities != nil {
			w = w[:i]
		} else if places, rest := p.placesIn(w[i+1:]); places != nil && len(rest) < 3 || p.only(w[i+1:], func(e *home.Entity) bool { return e.Takes(home.Play) }, nil).entities != nil {
			return nil // it is wanted somewhere that cannot play it
		}
	}
	if f.entities == nil {
		f = p.resolve(search{fits: player, usual: player})
	}
	if f.entities == nil || w.match(unmusical) != nil || w.match(dangling) != nil {
		return nil
	}
	g := w.match(sorted)
	kind := slices.Concat(g[1], g[3]).String()
	if sorts[kind] != "" {
		kind = sorts[kind]
	}
	return request(home.Action{Op: home.Play, Text: p.quote(g[2]), Kind: kind}, f)
}

// Find returns every entity that text could be about.
func (x *Index) Find(text string) []*home.Entity {
	c, _ := x.tag(x.mend(read(text[:min(len(text), longestSentence)])), true, false)
	all, _ := x.loosely(c.names, func(*home.Entity) bool { return true })
	return entities(all)
}

// Nearest lists the names that text is likeliest to be a mishearing of: those with the most words that start as its own do.
func (x *Index) Nearest(text string) string {
	const most, start = 16, 2
	heard := map[string]bool{}
	for _, w := range read(text[:min(len(text), longestSentence)]) {
		heard[w.text], heard[w.text[:min(start, len(w.text))]] = true, true
	}
	scores := map[*entry]int{}
	for _, e := range x.entries {
		for _, own := range e.own {
			scores[e] += map[bool]int{true: 2}[heard[own]] + map[bool]int{true: 1}[heard[own[:min(start, len(own))]]]
		}
	}
	var names []string
	for _, e := range slices.SortedStableFunc(slices.Values(x.entries), func(a, b *entry) int { return scores[b] - scores[a] })[:min(most, len(x.entries))] {
		names = append(names, e.Names[0])
	}
	return strings.Join(names, ", ") + "."
}
