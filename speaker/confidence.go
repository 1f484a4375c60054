package speaker

import (
	"math"
	"time"

	"voiceloop/internal/chat"
)

// With this encoder, 2 s of a person is about 0.85 like their print, and a stranger 0.49, seldom over 0.73.
// Longer speech scores higher, and a little so for a stranger too.
const (
	// A match is as likely as not at this likeness for a second of speech. Each doubling adds some, within bounds.
	even, perDoubling, leastEven, mostEven = 0.74, 0.025, 0.73, 0.79
	short, long                            = 700 * time.Millisecond, 1500 * time.Millisecond
	// The log odds rise by steep for each unit of likeness as far as knee, and then by gentle: relatives sound more alike than strangers.
	steep, knee, gentle = 60.0, 0.85, 22.0
	// In short speech that follows on from the same person, this much less likeness will do.
	allowance = 0.03
	// Of the odds so far, up to mostCarried, so large a share is carried to the next turn.
	mostCarried, carried = 3.0, 0.6
	// Speech with a stretch under this likeness has somebody else's words in it.
	mixed = 0.64
	// Under this likeness, for short and for long speech, two turns are by different people.
	otherShort, otherLong = 0.52, 0.58
)

// match is the best that a voice has in a roster.
type match struct {
	Person
	// odds are the natural logarithm of the odds that it is theirs.
	odds float64
}

func (m match) confidence() float64 { return 1 / (1 + math.Exp(-m.odds)) }

// between goes from one value for short speech to another for long.
func between(length time.Duration, ifShort, ifLong float64) float64 {
	return ifShort + (ifLong-ifShort)*min(1, max(0, float64(length-short)/float64(long-short)))
}

// match finds whose voice a sample is. before is the match of the turn before, which can strengthen a match but not make one.
func (r Roster) match(sample Sample, before match) match {
	best, likeness, second := match{odds: math.Inf(-1)}, 0.0, 0.0
	for _, p := range r {
		if like := sample.Like(p.Print); like > likeness {
			best.Person, likeness, second = p, like, likeness
		} else {
			second = max(second, like)
		}
	}
	if best.Name == "" {
		return best
	}
	over := likeness - min(mostEven, max(leastEven, even+perDoubling*math.Log2(sample.Length.Seconds())))
	// A word or two is never strong evidence.
	best.odds = min(steep*over, knee+gentle*(over-knee/steep), between(sample.Length, 1.5, 10))
	if before.Name == best.Name && before.odds > 0 && over >= -between(sample.Length, allowance, 0) {
		best.odds = max(0, best.odds) + carried*min(mostCarried, before.odds)
	}
	for _, part := range sample.Parts {
		if like := part.Like(best.Print); like < mixed {
			best.odds = min(best.odds, steep*(like-mixed))
		}
	}
	// Nor is it sure if it is nearly as like somebody else.
	best.odds = min(best.odds, steep*(likeness-second))
	return best
}

// who gives a match its name, from the confidence named, and its level, up to limit.
func (r Roster) who(m match, named float64, limit chat.Level) chat.Who {
	who := chat.Who{Confidence: m.confidence(), Limited: r.Limited()}
	for _, from := range []float64{0.5, 0.7, 0.9} {
		if who.Confidence >= from {
			who.Level++
		}
	}
	if who.Level = min(who.Level, m.Cap, limit); who.Confidence >= named {
		who.Name, who.Head = m.Name, m.Cap == chat.Owner
	}
	return who
}

// Identify says who one sample is.
func (r Roster) Identify(sample Sample, named float64) chat.Who {
	return r.who(r.match(sample, match{}), named, chat.Owner)
}
