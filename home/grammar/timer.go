package grammar

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Timer is a request about timers.
type Timer struct {
	// Op is "start", "cancel", "pause", "resume", "change" or "status".
	Op string
	// Name and Length say which timer, if either is given, and All that every one is meant. Name may be a room's.
	Name   string
	Length time.Duration
	All    bool
	// By is what a change adds, or takes away if it is negative.
	By time.Duration
}

var timerFrames = []struct {
	op      string
	sign    time.Duration
	pattern *regexp.Regexp
}{
	{"change", 1, frame(`(?:add|put) (?:another |an extra )?(?P<by>@ )(?:more )?(?:to|on|onto) (?P<which>.+)`)},
	{"change", 1, frame(`(?:increase|extend|lengthen) (?P<which>.+ )by (?:another )?(?P<by>@ )`)},
	{"change", -1, frame(`(?:remove|take|subtract|knock) (?:off )?(?P<by>@ )(?:from|off|off of) (?P<which>.+)`)},
	{"change", -1, frame(`(?:decrease|reduce|shorten) (?P<which>.+ )by (?P<by>@ )`)},
	{"cancel", 0, frame(`(?:cancel|stop|delete|clear|remove|end|kill|turn off|get rid of|forget) (?P<which>.+)`)},
	{"pause", 0, frame(`(?:pause|hold) (?P<which>.+)`)},
	{"resume", 0, frame(`(?:resume|unpause|continue) (?P<which>.+)`)},
	{"status", 0, frame(`(?:(?:what is |tell me )?(?:the )?status of|check|check on|list|how is|(?:how (?:much time|long|much longer|much|many minute) |(?:what is )?(?:the )?time )` +
		`(?:is |are |is there |do i have )?(?:left |remaining |to go )?(?:on|for|in|until|of)) (?P<which>.+?)(?:doing |going )?`)},
	{"status", 0, frame(`(?P<which>.+ )status `)},
	{"status", 0, frame(`(?:what|which|do i have any|are there any|are any) (?P<which>timer )(?:do i have |are |is )?(?:running |set |going )?`)},
	{"start", 0, frame(`(?:(?:set|start|create|make|begin|add|put on|give me|set me|set up) )?(?P<which>.+)`)},
}

var (
	reminding  = frame(`remind me in (@ )(?:to |about |of )(.+)|remind me (?:to |about |of )(.+ )in (@ )|(?:remind|wake) me (?:up )?in (@ )`)
	timerWords = read("a an the my of new another second for to named called in on")
	// A name has none of these: they make the sentence something other than a request.
	unnamely = read("i you we he she they it is are was were do does did not no never if when and or but what how why which who will would should can could at tomorrow later " +
		"set start cancel stop pause have has had that this need want about like")
)

func (p *parser) timer(w words) *Request {
	if g := w.match(reminding); g != nil {
		t := &Timer{Op: "start", Length: slices.Concat(g[1], g[4], g[5])[0].length}
		if what := slices.Concat(g[2], g[3]); len(what) > 0 {
			t.Name = p.quote(what)
		}
		return &Request{Timer: t}
	}
	if !w.has("timer") || w.match(dangling) != nil {
		return nil
	}
	for _, f := range timerFrames {
		g := w.match(f.pattern)
		if g == nil {
			continue
		}
		t, ok := p.whichTimer(g[f.pattern.SubexpIndex("which")])
		if t.Op = f.op; f.sign != 0 {
			t.By = f.sign * g[f.pattern.SubexpIndex("by")][0].length
		}
		// With no length, it is a request only if it has a verb.
		if ok && (f.op != "start" || !t.All && (t.Length > 0 || len(g[1]) < len(w) || p.wanted)) {
			return &Request{Timer: &t}
		}
	}
	return nil
}

// whichTimer reads "the 5 minute pizza timer", or "a timer called tea for an hour".
func (p *parser) whichTimer(w words) (t Timer, ok bool) {
	const longestName = 3
	var name words
	for i, one := range w {
		switch {
		case one.text == "timer":
			t.All = t.All || one.plural
		case one.text == "all" || one.text == "every" || one.text == "both":
			t.All = true
		case one.text == "@" && t.Length == 0 && w.at(i-1) != "in":
			t.Length = one.length
		case timerWords.has(one.text):
		case one.text == "@", one.numeric && (len(name) == 0 || w.at(i-1) == "for" || w.at(i-1) == "and"), unnamely.has(one.text), len(name) == longestName,
			len(name) > 0 && name[len(name)-1] != w[i-1], i > 0 && len(name) == 0 && (w.at(i-1) == "timer" || w.at(i-1) == "@" && w[:i].has("timer")):
			return t, false
		default:
			name = append(name, one)
		}
	}
	if name != nil {
		t.Name = strings.ToLower(p.quote(name))
	}
	return t, w.has("timer")
}

// Length returns the length of time that text gives, if it is nothing else, and otherwise 0.
func Length(text string) time.Duration {
	if g := read(text).match(justLength); g != nil {
		return g[1][0].length
	}
	return 0
}

var justLength = frame(`(?:(?:for|make it|um|uh|oh|about) )*(@ )(?:please )?`)
