package grammar

import (
	"slices"
	"strings"

	"voiceloop/home"
)

var (
	telling = frame(`(?:tell me|check|see|do you know|let me know|find out) (?:if |whether )?(.+)`)
	asking  = frame(`(?:is|are|what|which|how|who|where|did i|did we|have i|has|any|status) .*`)
	// Each of these is tried in order at each word of a question.
	questionSenses = func() (all []struct {
		phrase words
		sense
	}) {
		for line := range strings.Lines(`count: how many
warm: how hot, how warm, how cold, temperature
setting brightness: how bright, brightness
setting volume: how loud, volume
setting speed: how fast, speed
setting position: how open, position
set: set to, set at, setting, target
where: where can i find, where
person: who
anyone: anyone, anybody, someone
everyone: everyone, everybody
any: any, anything
all: all, every, everything, both
which: which, what
here: in here, here, this room
pronoun: it, they, them, that
filler: in the house, at the moment, did i leave, did we leave, have i left, did i, did we, have i, is, are, has, been, how, the, my, our, of, in, at, there, still, left, turned, turn
filler: switched, current, currently, value, state, status, level, reading, now, inside, doing
state on: on
state off: off
state open: open, opened
state closed: closed, close, shut
state locked: locked
state unlocked: unlocked
state home: home
state away: away
state playing: playing
state running: running
state occupied: occupied
state armed: armed`) {
			head, phrases, _ := strings.Cut(strings.TrimSpace(line), ": ")
			role, value, _ := strings.Cut(head, " ")
			for phrase := range strings.SplitSeq(phrases, ", ") {
				all = append(all, struct {
					phrase words
					sense
				}{read(phrase), sense{role, value}})
			}
		}
		return all
	}()
	// holders are the domains that can be in each state.
	holders = table(`open=cover valve binary_sensor, closed=cover valve binary_sensor, locked=lock, unlocked=lock, home=person, away=person, playing=media_player, ` +
		`occupied=binary_sensor, armed=alarm_control_panel, running=vacuum lawn_mower fan switch climate binary_sensor, ` +
		`on=light switch fan input_boolean media_player climate humidifier water_heater binary_sensor, off=light switch fan input_boolean media_player climate humidifier water_heater binary_sensor`)
)

// query is a question's words, by role.
type query struct {
	target
	roles map[string]bool
	state string
	op    home.Op
}

func (p *parser) query(w words) (q query, ok bool) {
	q.roles = map[string]bool{}
	for i, n := 0, 0; i < len(w); i += n {
		s := sense{}
		n = max(1, p.nameAt(w[i:], func(name string) bool { return p.isName(name) && name != "home" }))
		for _, known := range questionSenses {
			if size := len(known.phrase); (size > n || n == 1 && !p.isName(w[i].text)) && i+size <= len(w) && w[i:i+size].String() == known.phrase.String() {
				s, n = known.sense, size
				break
			}
		}
		if w.at(i) == "lock" && w.at(i-2) == "did" {
			s = sense{"state", "locked"}
		}
		switch q.roles[s.role] = true; {
		case s.role == "":
			q.names = append(q.names, w[i:i+n]...)
		case s.role == "setting":
			q.op = scales[s.value]
		case s.role != "state", s.value == "on" && (preposition(w, i) && w.at(i-1) != "turn" || q.state != ""):
		case q.state != "":
			return q, false
		default:
			q.state = s.value
		}
	}
	q.here = q.roles["here"]
	return q, true
}

func (p *parser) question(asked bool) *Request {
	w := p.words
	if g := w.match(telling); g != nil {
		w = g[1]
	} else if w.match(asking) == nil && !asked {
		return nil
	}
	q, ok := p.query(w)
	is := q.roles
	question := &home.Question{State: q.state, Op: q.op}
	fits := func(e *home.Entity) bool { return slices.Contains(strings.Fields(holders[q.state]), e.Domain()) }
	usual := func(e *home.Entity) bool { return q.state != "on" && q.state != "off" || e.Domain() != "binary_sensor" }
	people := is["person"] || is["anyone"] || is["everyone"] || is["where"]
	switch {
	case !ok, people && q.state != "home" && q.state != "away" && !is["where"], q.state != "" && (is["warm"] || q.op != ""):
		return nil
	case is["where"]:
		fits = func(e *home.Entity) bool { return e.Domain() == "person" && (len(q.names) > 0 || is["everyone"]) }
	case is["set"] || q.op != "":
		question.Topic, fits = home.Setting, func(e *home.Entity) bool { return e.Takes(q.op) || q.op == "" && e.Takes(home.Temperature) }
		if q.op == "" {
			question.Op = home.Temperature
		}
	case is["warm"]:
		question.Topic, fits = home.Warm, func(e *home.Entity) bool { return e.Domain() == "climate" || e.Class() == "temperature" }
	case q.state == "":
		// "What is light?" is for the model.
		fits = func(e *home.Entity) bool {
			return len(q.names) > 0 && (w.has("the", "my", "our", "status") || len(q.names) > 1 && p.isName(q.names.String())) && e.Domain() != "scene" && e.Domain() != "script"
		}
	case is["count"]:
		question.Topic = home.Count
	case is["which"] && q.state == "playing":
	case is["which"] || is["person"]:
		question.Topic = home.Which
	case is["all"] || is["everyone"] || !is["any"] && slices.Contains([]string{"off", "closed", "locked"}, q.state):
		question.Topic = home.All
	default:
		question.Topic = home.Any
	}
	counted := is["count"] || is["any"] || is["all"] || people && len(q.names) == 0 || is["which"] && q.state != ""
	if len(q.names) == 0 && !counted && question.Topic != home.Warm && question.Topic != home.Setting {
		if question.Entities = home.Only(p.Last, fits); !is["pronoun"] || q.state == "" || question.Entities == nil {
			return nil
		}
		return &Request{Question: question}
	}
	q.house = counted || len(q.names) > 0 && q.names[len(q.names)-1].plural && p.Room == nil
	q.all = counted
	f := p.resolve(search{q.target, fits, usual, func(e *home.Entity) bool {
		return e.Domain() != "sensor" && e.Domain() != "binary_sensor" && (q.state != "" || e.Domain() != "light" || q.names.has("light"))
	}})
	if q.state != "" && !counted && len(q.names) > 0 && q.names[len(q.names)-1].plural && !f.named && !q.here { // "are the doors locked?" is about them all
		q.house = true
		f = p.resolve(search{q.target, fits, usual, nil})
	}
	if question.Entities = f.entities; f.entities == nil {
		return nil
	}
	if is["which"] && q.state == "playing" {
		if playing := home.Only(f.entities, func(e *home.Entity) bool { return e.Is("playing") }); playing != nil {
			question.Entities = playing
		} else {
			question.Topic = home.Which
		}
	}
	return &Request{Question: question}
}

var (
	forecast = frame(`.*\b(?:weather|forecast|umbrella) .*|(?:is|will) it (?:going to |gonna )?(?:be )?(?:rain|raining|rainy|snow|snowing|sunny|cloudy|windy|hot|cold|warm) .*|` +
		`.*(?:temperature|hot|cold|warm) .*(?:outside|outdoor|out|tomorrow) .*|.*(?:outside|outdoor) temperature .*|what is it like outside `)
	forecastWords = read(`what how is it the will be going to gonna like look looking does do i need an umbrella weather forecast for on in at today tomorrow tonight outside outdoor out there ` +
		`tell give me this morning afternoon evening current currently rain raining rainy snow snowing sunny cloudy windy hot cold warm temperature check here`)
	days = strings.Fields("tomorrow monday tuesday wednesday thursday friday saturday sunday")
)

func (p *parser) weather() *Request {
	w := p.words
	if w.match(forecast) == nil || len(p.entries) == 0 || w.has("here") && !w.has("weather") {
		return nil
	}
	if !w.has("weather", "forecast", "tomorrow") { // a thermometer outside knows better
		if r := p.question(true); r != nil {
			return r
		}
	}
	q := &home.Question{Topic: home.Weather}
	if w.has("forecast", "will", "going", "gonna", "umbrella", "tonight", "afternoon", "evening") {
		q.Day = "today"
	}
	var names words
	for _, one := range w {
		if slices.Contains(days, one.text) {
			q.Day = one.text
		} else if !forecastWords.has(one.text) {
			names = append(names, one)
		}
	}
	all := p.candidates(names, func(e *home.Entity) bool { return e.Domain() == "weather" })
	if q.Entities = entities(prefer(all, func(c candidate) bool { return slices.Contains(c.own, "home") })); all == nil && names != nil {
		return nil
	}
	q.Entities = q.Entities[:min(1, len(all))]
	return &Request{Question: q}
}
