package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
)

const (
	frameTime = 32 * time.Millisecond
	wordTime  = 8 * frameTime // for the person and the voice alike
)

// world is a conversation with fake stages, on a fake clock. Each word that the person says is a
// level of sound, from which the transcriber reads it back.
type world struct {
	t       testing.TB
	player  audio.Player
	frames  chan Frame
	keys    chan struct{}
	changed chan struct{}
	stop    func()
	done    chan struct{}

	mu         sync.Mutex
	vocabulary []string
	events     []Event
	prompts    [][]chat.Message
	primed     [][]chat.Message
	learnt     []string
	clips      []time.Duration
	sound      time.Duration // that has been heard
	soul       string
	// These change how the fakes behave.
	unfinished   bool
	firstToken   time.Duration
	cancelDelay  time.Duration
	learningTime time.Duration
	equip        func(*Parts)
	tools        Tools
	calls        map[string][]chat.Call
	commands     map[string]*chat.Command
}

// converse runs script in a world, once setup has changed what it likes.
func converse(t *testing.T, setup func(*world, *Options, *Endpoint), script func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, setup)
		defer w.stop()
		script(w)
	})
}

func newWorld(t testing.TB, setup func(*world, *Options, *Endpoint)) *world {
	w := &world{t: t, frames: make(chan Frame), keys: make(chan struct{}), changed: make(chan struct{}, 1), soul: "Be brief.",
		firstToken: 100 * time.Millisecond, learningTime: time.Second}
	options, endpoint := Options{Silence: 200 * time.Millisecond, PromptTokens: 4000, English: true}, Endpoint{Frames: w.frames, Keys: w.keys, Speaker: &w.player}
	if setup != nil {
		setup(w, &options, &endpoint)
	}
	ctx, cancel := context.WithCancel(context.Background())
	parts := Parts{Transcriber: w, Judge: w, Model: w, Voice: w, Persona: w, Memory: w, Report: func(e Event) { add(w, &w.events, e) }, Tools: w.tools}
	if w.equip != nil {
		w.equip(&parts)
	}
	w.done = make(chan struct{})
	go func() {
		defer close(w.done)
		Run(ctx, parts, options, endpoint)
	}()
	w.stop = func() {
		cancel()
		<-w.done
	}
	return w
}

func add[T any](w *world, list *[]T, item T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, item)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (w *world) frame(level, speech float32) {
	time.Sleep(frameTime)
	out := make([]float32, audio.Samples(frameTime, audio.SpeakerRate))
	if w.player.Fill(out); audio.Level(out) > 0 {
		w.sound += frameTime
	}
	select {
	case w.frames <- Frame{Samples: slices.Repeat([]float32{level}, micSamples(frameTime)), Speech: speech, Dead: level == 0}:
	case <-w.done:
	}
	synctest.Wait()
}

func (w *world) over() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

const levelStep = 1.0 / 8192

// say speaks words. "~" is a sound with no words in it.
func (w *world) say(text string) {
	for word := range strings.FieldsSeq(text) {
		add(w, &w.vocabulary, word)
		for range wordTime / frameTime {
			w.frame(0.5+levelStep*float32(len(w.vocabulary)), 1)
		}
	}
}

func (w *world) wait(d time.Duration) {
	for range d / frameTime {
		w.frame(1e-4, 0)
	}
}

// ask says text and waits for the answer to end.
func (w *world) ask(text string) {
	w.say(text)
	w.wait(8 * time.Second)
}

func (w *world) Transcribe(ctx context.Context, samples []float32) (string, error) {
	add(w, &w.clips, micTime(len(samples)))
	if err := sleep(ctx, 90*time.Millisecond); err != nil {
		return "", err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	var words []string
	for i, level := range samples {
		// A word belongs to the clip that has its first sample, unless a cut left the rest of one there.
		whole := i > 0 && level != samples[i-1] || i == 0 && len(samples) >= micSamples(wordTime) && samples[micSamples(wordTime)-1] == level
		if level > 0.5 && whole {
			words = append(words, w.vocabulary[int((level-0.5)/levelStep)-1])
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(words, " "), "~", "")), nil
}

// Expecting hears "land" as "lamp", if that is among the names.
func (w *world) Expecting(ctx context.Context, samples []float32, names string) (string, error) {
	text, err := w.Transcribe(ctx, samples)
	if strings.Contains(names, "Floor Lamp") {
		text = strings.ReplaceAll(text, "land", "lamp")
	}
	return text, err
}

func (w *world) Finished(ctx context.Context, _ []float32) (bool, error) {
	return !w.unfinished, sleep(ctx, 25*time.Millisecond)
}

const answer = "one two three four five six seven eight nine ten eleven twelve"

func (w *world) Chat(ctx context.Context, messages []chat.Message, say func(string) error) ([]chat.Call, error) {
	add(w, &w.prompts, messages)
	err := sleep(ctx, w.firstToken)
	switch messages[len(messages)-1].Content {
	case "crash":
		return nil, errors.New("the model crashed")
	case "television":
		return nil, chat.ErrSilent
	}
	for word := range strings.SplitAfterSeq(answer, " ") {
		if err == nil {
			err = errors.Join(say(word), sleep(ctx, 20*time.Millisecond))
		}
	}
	if err != nil {
		time.Sleep(w.cancelDelay)
		_ = say("late") // as a model that is slow to cancel does
	}
	return w.calls[messages[len(messages)-1].Content], err
}

func (w *world) Prime(_ context.Context, messages []chat.Message) error {
	add(w, &w.primed, messages)
	return nil
}

func (w *world) Speak(ctx context.Context, words <-chan string, to audio.Sink) error {
	for text := range words {
		samples := slices.Repeat([]float32{0.5}, len(strings.Fields(text))*audio.Samples(wordTime, audio.SpeakerRate))
		to.Caption(text, len(samples))
		if err := errors.Join(sleep(ctx, 60*time.Millisecond), to.Play(samples)); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) Prompt(bool, chat.Who) string                  { return w.soul }
func (w *world) Changed() <-chan struct{}                      { return w.changed }
func (w *world) Command(text string, _ chat.Who) *chat.Command { return w.commands[text] }

func (w *world) Learn(ctx context.Context, _ []chat.Message, said string, _ chat.Who) error {
	err := sleep(ctx, w.learningTime)
	if err == nil {
		add(w, &w.learnt, said)
	}
	return err
}

func all[T Event](w *world) (found []T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range w.events {
		if e, ok := event.(T); ok {
			found = append(found, e)
		}
	}
	return found
}

// expect checks the turns so far. The person's start with ">", and an interrupted reply ends with "|".
func (w *world) expect(want ...string) {
	w.t.Helper()
	var got []string
	for _, event := range all[Event](w) {
		switch e := event.(type) {
		case User:
			got = append(got, ">"+e.Text)
		case Assistant:
			got = append(got, e.Text+map[bool]string{true: "|"}[e.Interrupted])
		case Error:
			got = append(got, "error: "+e.Message)
		}
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("\n got %q\nwant %q", got, want)
	}
}

// expectPrompt checks the last prompt, after its system message.
func (w *world) expectPrompt(want ...string) {
	w.t.Helper()
	var got []string
	for _, m := range w.prompts[len(w.prompts)-1][1:] {
		got = append(got, m.Content)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the prompt\n has %q\nwant %q", got, want)
	}
}

func numbered(count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = fmt.Sprint("w", i)
	}
	return strings.Join(words, " ")
}
