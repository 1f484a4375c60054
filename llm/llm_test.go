package llm

import (
	"errors"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"voiceloop/internal/chat"
	"voiceloop/internal/fake"
	"voiceloop/internal/rig"
	"voiceloop/models"
)

var options = Options{Context: 2048, MaxTokens: 30, Temperature: 0.5, Patience: time.Minute}

func reply(t *testing.T, m *Model, said string) (string, error) {
	var text strings.Builder
	_, err := m.Chat(t.Context(), []chat.Message{{Role: chat.User, Content: said}}, func(piece string) error {
		_, err := text.WriteString(piece)
		return err
	})
	return text.String(), err
}

var filtered = map[string]string{
	"<think>hm</think>Hello":                          "Hello",
	"<|channel>thought\nhm<channel|>Hello<turn|>":     "Hello",
	"Hello<end_of_turn><unused49><|im_end|>":          "Hello",
	"Hello</think>":                                   "Hello",
	"Hello<think>never closed":                        "Hello",
	`Hello {"a": {"b": "}\""}} there`:                 "Hello  there",
	"2 < 3, x<y> and {braces} stay <":                 "2 < 3, x<y> and {braces} stay <",
	"<tool_call>{\"name\":\"x\"}</tool_call>Done, é.": "Done, é.",
}

func TestFilterGivesTheSameWhereverTheStreamIsCut(t *testing.T) {
	for text, want := range filtered {
		rapid.Check(t, func(t *rapid.T) {
			var f filter
			got := ""
			for rest := text; rest != ""; {
				n := rapid.IntRange(1, len(rest)).Draw(t, "length")
				got, rest = got+f.push(rest[:n]), rest[n:]
			}
			if got += f.flush(); got != want {
				t.Fatalf("%q gave %q", text, got)
			}
		})
	}
}

func TestAFaultCostsOneTurn(t *testing.T) {
	script := map[string][]string{
		"silent for":       {"Well", fake.Hang},
		"broke off":        {"Well", fake.Die},
		"runner crashed":   {fake.Fail},
		"repeating itself": slices.Repeat([]string{"I am a parrot. "}, 500),
		"empty answer":     {fake.Thinking, " "},
		"nothing was done": strings.Split(`{"name":"turn_on","parameters":{"name":"lamp"}}`, ""),
		"fine":             {fake.Thinking, "<th", "ink>hm</", "think>\n", "Hello"},
	}
	fake.NewOllama(t, func(said string) []string { return script[said] })
	impatient := options
	impatient.Patience = 500 * time.Millisecond
	m := rig.Must(rig.Must(Connect(t.Context(), t.TempDir())).Load(t.Context(), "fake", impatient))
	for cause := range script {
		if text, err := reply(t, m, cause); cause != "fine" && (err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(text, "{")) {
			t.Errorf("%s: said %q, and then %v", cause, text, err)
		}
		if text, err := reply(t, m, "fine"); text != "Hello" || err != nil {
			t.Errorf("after %s: %q, %v", cause, text, err)
		}
	}
}

func TestModelStaysLoadedUntilClosed(t *testing.T) {
	server := fake.NewOllama(t, func(string) []string { return []string{"{}"} })
	m := rig.Must(rig.Must(Connect(t.Context(), t.TempDir())).Load(t.Context(), "fake", options))
	rig.Must(reply(t, m, "Hello"))
	rig.Must(m.Ask(t.Context(), nil, nil))
	if err := m.Prime(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	m.Close()
	requests := server.Requests()
	for i, r := range requests {
		forEver := r.KeepAlive.Duration > 100*365*24*time.Hour
		if forEver != (i < len(requests)-1) || r.Options["num_ctx"] != 2048.0 || r.Think.Bool() {
			t.Errorf("request %d has keep_alive %v, think %v and %v", i, r.KeepAlive, r.Think, r.Options)
		}
	}
}

func TestCloudIsRefusedBeforeAnyWords(t *testing.T) {
	server := fake.NewOllama(t, nil)
	server.RemoteHost = "https://cloud.invalid"
	s := rig.Must(Connect(t.Context(), t.TempDir()))
	_, err := s.Load(t.Context(), "fake", options)
	problems := []error{err}
	for _, name := range []string{"gemma4:31b-cloud", "Kimi:CLOUD"} {
		_, err := s.Choose(t.Context(), Choice{Name: name})
		problems = append(problems, err)
	}
	for _, err := range problems {
		if err == nil || !strings.Contains(err.Error(), "in a cloud") || len(server.Requests()) > 0 {
			t.Errorf("got %v after %d requests", err, len(server.Requests()))
		}
	}
	for address, want := range map[string]bool{"127.0.0.1": true, "::1": true, "192.168.1.9": true, "100.100.1.1": true, "203.0.113.7": false, "2001:db8::1": false} {
		if atHome(netip.MustParseAddr(address)) != want {
			t.Errorf("%s is not judged rightly", address)
		}
	}
}

func TestChoosesWhatIsInstalled(t *testing.T) {
	for _, c := range []struct{ name, installed, want string }{
		{"", "llama3 voiceloop-starter gemma4:12b", "gemma4:12b"},
		{"", "gemma4:31b-cloud voiceloop-starter", Starter},
		{"", "llama3", ""},
		{"Llama3:latest", "llama3 gemma4:e2b", "llama3"},
	} {
		if got := Best(c.name, strings.Fields(c.installed)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	fake.NewOllama(t, nil)
	_, err := rig.Must(Connect(t.Context(), t.TempDir())).Choose(t.Context(), Choice{Name: "fakee", Store: &models.Store{Progress: io.Discard}})
	if err == nil || !strings.Contains(err.Error(), `did you mean "fake"`) {
		t.Errorf("got %v", err)
	}
}

func TestPrivateOllamaWithTheStarter(t *testing.T) {
	t.Setenv("OLLAMA_HOST", fake.ClosedPort())
	t.Setenv("OLLAMA_MODELS", t.TempDir())
	s := rig.Must(Connect(t.Context(), t.TempDir()))
	defer s.Close()
	// A store with the starter's files, in which Gemma has not been tried.
	real, store := rig.Must(models.NewStore(io.Discard)), &models.Store{Dir: t.TempDir(), Progress: io.Discard}
	rig.Must(real.GetAll(t.Context(), models.Starter...))
	if err := os.Symlink(filepath.Join(real.Dir, "HuggingFaceTB"), filepath.Join(store.Dir, "HuggingFaceTB")); err != nil {
		t.Fatal(err)
	}
	var questions []string
	choice := Choice{Store: store, Agree: func(question string) bool {
		questions = append(questions, question)
		return false
	}}
	for range 2 {
		if name := rig.Must(s.Choose(t.Context(), choice)); name != Starter || len(questions) != 1 || !strings.Contains(questions[0], " GB") {
			t.Fatalf("chose %q after asking %q", name, questions)
		}
	}
	exact := options
	exact.Temperature = 0
	m := rig.Must(s.Load(t.Context(), Starter, exact))
	if text := rig.Must(reply(t, m, "What is the capital of France?")); !strings.Contains(text, "Paris") {
		t.Errorf("said %q", text)
	}
	if status := rig.Must(s.client.CloudStatusExperimental(t.Context())); !status.Cloud.Disabled {
		t.Error("its cloud is on")
	}

	s.process.Close() // as if it had crashed
	if text := rig.Must(reply(t, m, "What is the capital of France?")); !strings.Contains(text, "Paris") {
		t.Errorf("after a restart it said %q", text)
	}
	if s.Close(); s.ping(t.Context()) == nil {
		t.Error("it still runs")
	}
}

func TestSilenceIsNotSpokenAndUpkeepGivesWay(t *testing.T) {
	var asked atomic.Int32
	fake.NewOllama(t, func(said string) []string {
		if said == "upkeep" && asked.Add(1) == 1 {
			return []string{"half", fake.Hang}
		}
		return map[string][]string{"upkeep": {"whole"}, "television": {" <sil", "ent>", "."}}[said]
	})
	server, _ := Connect(t.Context(), t.TempDir())
	m, err := server.Load(t.Context(), "fake", Options{Context: 2048, Patience: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	answer := make(chan string)
	go func() {
		text, _ := m.Ask(t.Context(), []chat.Message{{Role: chat.User, Content: "upkeep"}}, nil)
		answer <- text
	}()
	for asked.Load() == 0 {
		time.Sleep(time.Millisecond)
	}
	_, err = m.Chat(t.Context(), []chat.Message{{Role: chat.User, Content: "television"}}, func(text string) error { return errors.New(text) })
	if got := <-answer; !errors.Is(err, chat.ErrSilent) || got != "whole" {
		t.Error(err, got)
	}
}
