package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
	"voiceloop/internal/fake"
	"voiceloop/internal/rig"
	"voiceloop/satellite/mimic"
)

const (
	secret  = "test-secret"
	capital = "What is the capital of France?"
	story   = "Tell me a long story about a dragon."
	slowly  = "Answer this one slowly, if you would be so kind."
	sum     = "What is two plus two?"
)

// scripted answers as a capable model would, and stays silent for what it does not know.
func scripted(said string) []string {
	for _, line := range [][]string{
		{"capital", "The capital is Paris."}, {"many", "About two million."}, {"plus", "That makes four."}, {"+", "That makes four."},
		{"weather", "It is sunny and warm."}, {"sure about", "Yes, I am certain."}, {"dragon", strings.Repeat("Once upon a time, a green dragon lived in a cave by the sea. ", 3)},
		{"slowly", fake.Stall, "Would you like to hear about the purple rabbit?"},
	} {
		if strings.Contains(strings.ToLower(said), line[0]) {
			return line[1:]
		}
	}
	return []string{chat.Silence}
}

// server is voiceloop serve, on ports of the system's choosing.
type server struct {
	t           testing.TB
	process     *exec.Cmd
	ws, wyoming string
	stop        func() error

	mu  sync.Mutex
	log string
}

func settingsFile(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "settings.toml")
	rig.Must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func serve(t testing.TB, settings string, args ...string) *server {
	t.Setenv("VOICELOOP_WS_TOKEN", secret)
	s := &server{t: t, process: voiceloop(t, append([]string{"serve", "--json", "--model", "fake", "--config", settingsFile(t, settings),
		"--ws", "127.0.0.1:0", "--wyoming", "127.0.0.1:0", "--reply-port", "0"}, args...)...)}
	out := bufio.NewScanner(rig.Must(s.process.StdoutPipe()))
	rig.Must(0, s.process.Start())
	var reader sync.WaitGroup
	reader.Go(func() {
		for out.Scan() {
			s.mu.Lock()
			s.log += out.Text() + "\n"
			s.mu.Unlock()
		}
	})
	s.stop = sync.OnceValue(func() error {
		_ = s.process.Process.Signal(syscall.SIGTERM)
		reader.Wait()
		return s.process.Wait()
	})
	t.Cleanup(func() {
		if _ = s.stop(); t.Failed() {
			t.Log(s.log[max(0, len(s.log)-5000):])
		}
	})
	s.ws, s.wyoming = s.await(`ws://([\d.:]+)`), s.await(`Wyoming: ([\d.:]+)`)
	s.await(`"event":"ready"`)
	return s
}

func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *server) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log
}

// await waits for the log to match pattern, and returns the last group in it.
func (s *server) await(pattern string) string {
	s.t.Helper()
	var found []string
	eventually(s.t, pattern, func() bool {
		found = regexp.MustCompile(pattern).FindStringSubmatch(s.output())
		return found != nil
	})
	return found[len(found)-1]
}

// turns returns what a device has been heard to say.
func (s *server) turns(device string) (all []string) {
	for line := range strings.Lines(s.output()) {
		var e event
		if rig.Must(0, json.Unmarshal([]byte(line), &e)); e.Event == "user" && e.Device == device {
			all = append(all, e.Text)
		}
	}
	return all
}

func (s *server) url() string { return "ws://" + s.ws + "/" + secret }

func (s *server) dial(t testing.TB, name string) *mimic.Socket {
	device := rig.Must(mimic.Dial(t.Context(), s.url()+"/"+name))
	t.Cleanup(device.Close)
	return device
}

func get(url string) (int, string) {
	response := rig.Must((&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(url))
	defer response.Body.Close()
	return response.StatusCode, string(rig.Must(io.ReadAll(response.Body)))
}

// metric sums a metric over its labels.
func (s *server) metric(name string) (total float64) {
	_, page := get("http://" + s.ws + "/metrics")
	for _, found := range regexp.MustCompile(`(?m)^`+name+`(?:\{.*\})? (.*)$`).FindAllStringSubmatch(page, -1) {
		total += rig.Must(strconv.ParseFloat(found[1], 64))
	}
	return total
}

var clips sync.Map

// spoken returns text as the owner says it.
func spoken(t testing.TB, text string) []float32 {
	clip, made := clips.Load(text)
	if !made {
		clip = audio.Trim(rig.Speech(t, "am_michael", text))
		clips.Store(text, clip)
	}
	return slices.Clone(clip.([]float32))
}

func heard(t testing.TB, reply mimic.Reply) string {
	if len(reply.Samples) == 0 {
		return ""
	}
	clip := audio.Resample(reply.Samples, reply.Rate, audio.MicRate)
	return rig.Heard(t, clip[max(0, len(clip)-25*audio.MicRate):])
}

// ask says text to a device, and wants its answer to have the word.
func ask(t testing.TB, device *mimic.Unit, text, word string) {
	t.Helper()
	device.Say(t.Context(), spoken(t, text))
	expect(t, device, word)
}

func expect(t testing.TB, device *mimic.Unit, word string) {
	t.Helper()
	reply := device.Await(t.Context(), 20*time.Second)
	if got := heard(t, reply); !regexp.MustCompile(word).MatchString(got) || reply.Lost > 0 {
		t.Fatalf("wanted %q, and heard %q with %d messages lost", word, got, reply.Lost)
	}
}

// together runs subtests side by side. They spend most of their time waiting.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	for _, text := range []string{capital, story, sum, slowly} {
		spoken(t, text)
	}
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}
