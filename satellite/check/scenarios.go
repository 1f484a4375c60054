package check

import "time"

type line struct{ voice, text string }

var (
	capital   = line{owner, "What is the capital of France?"}
	people    = line{owner, "How many people live there?"}
	sum       = line{owner, "What is two plus two?"}
	challenge = line{owner, "Are you sure about that?"}
	weather   = line{owner, "What is the weather like?"}
	story     = line{owner, "Tell me a long story about a dragon."}
	news      = line{stranger, "In other news, the council has voted to close the old bridge, and markets ended the day slightly lower."}
	drama     = line{stranger, "Oh come on, Kevin, you promised you would pick up the kids from practice."}
	lines     = []line{capital, people, sum, challenge, weather, story, news, drama}

	four = []string{"four", "4"}
)

// Scenarios are all the checks.
var Scenarios = []Scenario{
	{"capital_qa", true, func(r *run) { r.ask(capital, "paris") }},
	{"follow_up_multiturn", true, func(r *run) {
		r.ask(capital, "paris")
		r.ask(people, "million", "two", "2", "paris")
	}},
	{"weather_ha_tool", true, func(r *run) {
		r.ask(weather, "degree", "°", "temperature", "weather", "cloud", "sun", "rain", "wind", "humid", "warm", "cold")
	}},
	{"no_reply_to_silence", false, func(r *run) {
		r.ask(capital)
		r.silence(quiet, "silence")
	}},
	{"no_ghost_on_connect", false, func(r *run) { r.silence(2500*time.Millisecond, "a silent wake") }},
	{"reconnect", true, func(r *run) {
		r.ask(capital)
		r.connect()
		r.ask(sum, four...)
	}},
	{"background_rejection", true, func(r *run) {
		r.ask(capital)
		r.say(news, 1)
		r.silence(quiet, "a newsreader")
	}},
	{"challenge_follow_up", true, func(r *run) {
		r.ask(capital)
		r.ask(challenge)
	}},
	{"tv_line_after_answer", true, func(r *run) {
		r.ask(capital)
		r.say(drama, 1)
		r.silence(quiet, "a line from a television")
	}},
	{"mid_speech_disconnect", true, func(r *run) {
		r.say(capital, 0.5)
		r.connect()
		r.silence(3*time.Second, "half a question on an earlier connection")
		r.ask(sum, four...)
	}},
	{"window_closes", false, func(r *run) {
		r.ask(capital)
		r.dismissed(3*time.Second, 12*time.Second)
	}},
	{"quick_follow_up", false, func(r *run) {
		r.ask(capital)
		r.ask(sum)
	}},
	{"turn_cap", false, func(r *run) {
		r.ask(capital)
		r.ask(sum)
		r.dismissed(0, 4500*time.Millisecond)
	}},
	{"interrupt_reply", false, func(r *run) {
		r.interrupt(&story)
		r.silence(time.Second, "an interrupt")
		r.ask(sum)
	}},
	{"interrupt_idle", false, func(r *run) {
		r.interrupt(nil)
		r.ask(sum)
	}},
	{"interrupt_then_silence", false, func(r *run) {
		r.interrupt(&story)
		r.silence(quiet, "an interrupt")
	}},
}
