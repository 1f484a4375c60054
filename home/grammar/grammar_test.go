package grammar

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"voiceloop/home"
	"voiceloop/home/sim"
)

func objects(entities []*home.Entity) string {
	var names []string
	for _, e := range entities {
		names = append(names, e.ID[len(e.Domain())+1:])
	}
	return strings.Join(names, " ")
}

// brief writes a request as the sentences file does.
func brief(r *Request) string {
	var text string
	switch {
	case r == nil:
		text = "nothing"
	case r.Undo:
		text = "undo"
	case r.Choices != nil:
		text = "which " + objects(r.Choices)
	case r.Timer != nil:
		text = fmt.Sprint("timer ", r.Timer.Op, " ", strings.TrimPrefix((r.Timer.Length+r.Timer.By).String(), "0s"), " ", r.Timer.Name)
	case r.Question != nil:
		q := r.Question
		text = fmt.Sprintln("ask", strings.Fields("status any all which count warm setting contents weather")[q.Topic], map[bool]string{true: q.State}[q.Topic != home.Status], q.Day, objects(q.Entities))
	default:
		var parts []string
		for _, a := range r.Actions {
			value := map[bool]string{true: fmt.Sprintf("%+g", a.Value), false: strings.TrimPrefix(fmt.Sprint(a.Value), "0")}[a.Relative]
			parts = append(parts, fmt.Sprint(a.Op, " ", value, a.Text, " ", objects(a.Entities)))
		}
		if text = r.Clock + strings.Join(parts, "; "); r.Delay > 0 {
			text = fmt.Sprint("in ", r.Delay, " ", text)
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

type example struct {
	text, want string
	Context
}

func examples(t testing.TB) (x *Index, all []example) {
	catalogue, _ := sim.Sample().Catalogue()
	data, err := os.ReadFile("testdata/sentences.txt")
	if err != nil {
		t.Fatal(err)
	}
	var e example
	for line := range strings.Lines(string(data)) {
		switch rest := strings.TrimSpace(line[1:]); line[0] {
		case '#', '\n':
		case '=':
			e.want = rest
		case '@':
			room, last, _ := strings.Cut(rest, ", ")
			if e.Context = (Context{Room: catalogue.Place(room)}); last != "" {
				e.Last = []*home.Entity{catalogue.All[last]}
			}
		default:
			for e.text = range strings.SplitSeq(strings.TrimSpace(line), " | ") {
				all = append(all, e)
			}
		}
	}
	return New(catalogue), all
}

func TestSentences(t *testing.T) {
	x, all := examples(t)
	for _, e := range all {
		if got := brief(x.Parse(e.text, e.Context)); got != e.want {
			t.Errorf("%q gave %s, not %s", e.text, got, e.want)
		}
	}
	t.Log(len(all), "sentences")
}

func TestAnAnswerCompletesTheCommand(t *testing.T) {
	x, _ := examples(t)
	for _, c := range [][3]string{
		{"Lock the door.", "The front door.", "lock front"}, {"Lock the door.", "Back.", "lock back"}, {"Lock the door.", "The one in the kitchen.", "lock back"},
		{"Lock the door.", "Both of them.", "lock front back"}, {"Lock the door.", "The second one.", "lock back"}, {"Close the blind.", "The left one, please.", "close left"},
		{"Turn off the lights.", "In the kitchen.", "turn_off kitchen_ceiling counter"}, {"Turn off the lights.", "The desk light.", "turn_off desk"},
		{"Dim the lights to 5% in ten minutes.", "Bedroom.", "in 10m0s set_brightness 5 bedside bedroom"},
		{"Unlock the door.", "Not the front door.", "nothing"}, {"Unlock the door.", "The garage.", "nothing"}, {"Unlock the door.", "Lock the front door.", "nothing"},
	} {
		if got := brief(x.Parse(c[0], Context{Answer: c[1]})); got != c[2] || x.Parse(c[0], Context{}).Choices == nil {
			t.Errorf("%q and then %q gave %s", c[0], c[1], got)
		}
	}
}

func TestNoCommandActsNowOnceItIsHedged(t *testing.T) {
	x, all := examples(t)
	hedges := []string{"Don't %s", "Never %s", "Could you not %s", "%s, unless it is dark", "%s if I say so", "When I leave, %s", "%s tomorrow", "%s at 9 pm",
		"%s in twenty minutes", "I said %s yesterday", "How do I %s?", "Why would you %s?", "Did you mean to %s?"}
	for _, e := range all {
		for _, hedge := range hedges {
			text := fmt.Sprintf(hedge, strings.TrimRight(e.text, ".?!"))
			if r := x.Parse(text, e.Context); r != nil && r.Actions != nil && r.Delay == 0 || !Hedged(text) {
				t.Errorf("%q gave %s, and Hedged is %v", text, brief(r), Hedged(text))
			}
		}
	}
}

func TestAnyWordsAreSafeToRead(t *testing.T) {
	x, all := examples(t)
	var vocabulary []string
	for _, e := range all {
		vocabulary = append(vocabulary, strings.Fields(e.text)...)
	}
	salad := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(vocabulary), 0, 7), func(w []string) string { return strings.Join(w, " ") })
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			context := rapid.SampledFrom(all).Draw(t, "example").Context
			context.Answer = rapid.OneOf(rapid.Just(""), salad).Draw(t, "answer")
			check(t, x, rapid.OneOf(salad, rapid.String()).Draw(t, "text"), context)
		}
	})
}

// check wants only a word for unlocking to unlock, and every action to fit its entities.
func check(t interface{ Fatalf(string, ...any) }, x *Index, text string, context Context) {
	x.Orders(text)
	x.Find(text)
	r := x.Parse(text, context)
	if r == nil {
		return
	}
	for _, a := range r.Actions {
		if a.Op == home.Unlock && !read(text).has("unlock", "unlocking") || len(home.Only(a.Entities, func(e *home.Entity) bool { return e.Takes(a.Op) })) != max(1, len(a.Entities)) || a.String() == "" {
			t.Fatalf("%q gave %s", text, brief(r))
		}
	}
}

func FuzzParse(f *testing.F) {
	x, all := examples(f)
	for _, e := range all[:40] {
		f.Add(e.text, "")
	}
	f.Add("set a timer for an hour and a half", "the left one")
	f.Add("play the album x in the kitchen and add milk to my list", "both")
	f.Fuzz(func(t *testing.T, text, answer string) { check(t, x, text, Context{Room: all[0].Room, Answer: answer}) })
}

// BenchmarkParse reports the slowest of all the sentences, in a home of 5,000 entities.
func BenchmarkParse(b *testing.B) {
	_, all := examples(b)
	h := sim.Sample()
	for i := range 5000 {
		kind := strings.Fields("light switch fan cover sensor")[i%5]
		name := fmt.Sprint(strings.Fields("Kitchen Corner Desk Reading Garden Ceiling Left")[i%7], " ", string(rune('a'+i%26)), "er", string(rune('a'+i/26%26)), "on ", kind, " ", i/700)
		h.Add(fmt.Sprint(kind, ".e", i), name, h.Place(fmt.Sprint("Room ", i%200)), home.State{Value: "on"})
	}
	catalogue, _ := h.Catalogue()
	x, slowest, total := New(catalogue), time.Duration(0), time.Duration(0)
	for b.Loop() {
		slowest, total = 0, 0
		for _, e := range all {
			fastest := time.Hour // of three, since other work only adds
			for range 3 {
				began := time.Now()
				x.Parse(e.text, Context{Room: h.Place("Living Room")})
				fastest = min(fastest, time.Since(began))
			}
			slowest, total = max(slowest, fastest), total+fastest
		}
	}
	b.ReportMetric(total.Seconds()*1000/float64(len(all)), "mean-ms")
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
}
