package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/ollama/ollama/api"

	"voiceloop/audio"
	"voiceloop/internal/fake"
	"voiceloop/internal/fake/voicepe"
	"voiceloop/internal/rig"
	"voiceloop/satellite/check"
	"voiceloop/satellite/mimic"
)

// make check sets these.
var (
	repeat = flag.String("repeat", "1", "how often TestCheck plays each scenario")
	jobs   = flag.Int("jobs", 3, "how many it plays at once, which is quicker but blurs the timings")
	model  = flag.String("model", "", "a real model for TestCheck")
)

func TestCheck(t *testing.T) {
	name := *model
	if name == "" {
		name = "fake"
		fake.NewOllama(t, scripted)
	}
	s := serve(t, "", "--model", name)
	var all sync.WaitGroup
	for job := range *jobs {
		args := []string{"check", "--ws", s.ws, "--repeat", *repeat}
		for i := job; i < len(check.Scenarios); i += *jobs {
			args = append(args, "--only", check.Scenarios[i].Name)
		}
		all.Go(func() {
			command := voiceloop(t, args...)
			if testing.Verbose() {
				command.Stderr = os.Stderr
			}
			out, err := command.Output()
			if t.Logf("\n%s", out); err != nil || strings.Count(string(out), " pass ") != len(args[5:])/2+1 {
				t.Error("voiceloop check failed")
			}
		})
	}
	all.Wait()
	if log := s.output(); strings.Contains(strings.ToLower(log), "france") || strings.Contains(log, secret) || !strings.Contains(log, "first_audio_ms") {
		t.Error("the log should have timings, and neither words nor the secret")
	}
}

func TestCheckFailsAModelThatIsWrong(t *testing.T) {
	fake.NewOllama(t, always("It is London."))
	out, err := voiceloop(t, "check", serve(t, "").url(), "--only", "capital_qa").CombinedOutput()
	if err == nil || !regexp.MustCompile(`capital_qa +FAIL.*London`).Match(out) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestReflashedDevices(t *testing.T) {
	ollama := fake.NewOllama(t, scripted)
	s := serve(t, "[devices.Study]\nroom = 'Attic study'", "--transcripts")
	together(t, map[string]func(*testing.T){
		"history outlasts a wake, and goodbye ends one": func(t *testing.T) {
			device := s.dial(t, "study")
			ask(t, &device.Unit, capital, "paris")
			device = s.dial(t, "study") // which takes the seat
			ask(t, &device.Unit, "How many people live there?", "million")
			ask(t, &device.Unit, "Thanks, goodbye.", "bye")
			<-device.Context.Done()
			if !errors.Is(context.Cause(device.Context), mimic.ErrDismissed) {
				t.Error(context.Cause(device.Context))
			}
			if !slices.ContainsFunc(ollama.Requests(), func(r api.ChatRequest) bool {
				return len(r.Messages) == 4 && strings.HasSuffix(r.Messages[0].Content, "Attic study") && r.Messages[1].Content == capital
			}) {
				t.Error("the model was not given the room, or the history")
			}
		},
		"an open microphone interrupts": func(t *testing.T) {
			device := s.dial(t, "open")
			device.OpenMic.Store(true)
			device.Say(t.Context(), spoken(t, story))
			device.Sounding(t.Context(), 30*time.Second)
			time.Sleep(1500 * time.Millisecond)
			device.Say(t.Context(), spoken(t, sum))
			if first := device.Take(); first.Length() > 6*time.Second {
				t.Errorf("the story went on for %v", first.Length())
			}
			expect(t, &device.Unit, "four|4")
		},
		"a late, slow follow-up outlasts the firmware's timer": func(t *testing.T) {
			device := s.dial(t, "late")
			ask(t, &device.Unit, capital, "paris")
			time.Sleep(device.Buffered() + 5500*time.Millisecond)
			ask(t, &device.Unit, slowly, "rabbit")
		},
		"wyoming": func(t *testing.T) {
			device := rig.Must(voicepe.Dial(t.Context(), s.wyoming))
			defer device.Close()
			ask(t, &device.Unit, capital, "paris")
			faint := spoken(t, story)
			audio.Ramp(faint, 0.1, 0.1)
			device.Say(t.Context(), faint)
			time.Sleep(time.Second)
			ask(t, &device.Unit, sum, "four|4")
			if <-device.Context.Done(); !errors.Is(context.Cause(device.Context), io.EOF) || len(s.turns("127.0.0.1")) != 2 {
				t.Error(context.Cause(device.Context), s.turns("127.0.0.1"))
			}
		},
		"a silent wake ends": func(t *testing.T) {
			if device := s.dial(t, "silent"); device.Sounding(device.Context, time.Minute) || !errors.Is(context.Cause(device.Context), mimic.ErrDismissed) {
				t.Error(context.Cause(device.Context))
			}
		},
	})
}

func TestALongStoryPlaysToItsEnd(t *testing.T) {
	var pieces []string
	for i := range 25 {
		pieces = append(pieces, fmt.Sprintf("On day %d the dragon flew over the hills to the sea. ", i+2))
	}
	fake.NewOllama(t, always(append(pieces, "And that was the end of the holiday.")...)) // 300 words
	stock := voicepe.NewStock(t, "stock", nil)
	s := serve(t, "", "--voice-pe", stock.Address, "--threads", "1", "--speed", "1.6")
	stock.Wake()
	stock.Say(t.Context(), spoken(t, story))
	stock.Sounding(t.Context(), time.Minute)
	if strings.Contains(s.output(), `"event":"assistant"`) {
		t.Error("the sound did not start until the story was whole")
	}
	time.Sleep(30 * time.Second)
	s.await(`"event":"assistant".*"interrupted":false`)
	reply := stock.Take()
	length := reply.Length()
	if reply.Samples = reply.Samples[len(reply.Samples)-3*reply.Rate:]; length < 30*time.Second || reply.Lost > 0 || !strings.Contains(heard(t, reply), "holiday") {
		t.Errorf("%v, with %d lost: %s", length, reply.Lost, heard(t, reply))
	}
}

func TestTheDoorsAreGuarded(t *testing.T) {
	fake.NewOllama(t, scripted)
	s := serve(t, "max-devices = 2")
	status := func(url string, header http.Header) int {
		conn, response, _ := websocket.Dial(t.Context(), url, &websocket.DialOptions{HTTPHeader: header})
		if conn != nil {
			_ = conn.CloseNow()
		}
		eventually(t, "it to leave", func() bool { return s.metric("voiceloop_devices") == 0 })
		return response.StatusCode
	}
	for url, want := range map[string]int{"ws://" + s.ws: 401, s.url() + "x": 401, "ws://" + s.ws + "/?token=" + secret: 101, s.url() + "/a%0Ab": 400} {
		if got := status(url, nil); got != want {
			t.Errorf("%s gave %d", url, got)
		}
	}
	if got := status(s.url(), http.Header{"Origin": {"http://" + s.ws}}); got != 403 {
		t.Errorf("a web page got %d", got)
	}
	conn, _, err := websocket.Dial(t.Context(), s.url(), nil)
	_ = rig.Must(conn, err).Write(t.Context(), websocket.MessageBinary, make([]byte, 1<<20))
	if _, _, err := conn.Read(t.Context()); err == nil {
		t.Error("a huge frame was taken")
	}
	eventually(t, "it to be dropped", func() bool { return s.metric("voiceloop_devices") == 0 })
	device := s.dial(t, "")
	s.dial(t, "")
	if _, err := mimic.Dial(t.Context(), s.url()); err == nil || !strings.Contains(err.Error(), "max-devices allows (2)") {
		t.Error(err)
	}
	if code, _ := get("http://" + s.ws + "/healthz"); code != 200 {
		t.Error(code)
	}
	if out, err := voiceloop(t, "serve", "--ws", s.ws).CombinedOutput(); err == nil || !strings.Contains(string(out), "choose another with --ws") {
		t.Errorf("%v: %s", err, out)
	}

	device.Say(t.Context(), spoken(t, story))
	device.Sounding(t.Context(), 30*time.Second)
	if err := s.stop(); err != nil || !strings.Contains(s.output(), `"interrupted":false`) || device.Take().Length() < 9*time.Second || !errors.Is(context.Cause(device.Context), mimic.ErrDismissed) {
		t.Errorf("SIGTERM did not let the reply finish: %v, %v", err, context.Cause(device.Context))
	}
}

func TestTheSecretIsMadeOnceAndKeptPrivate(t *testing.T) {
	command := voiceloop(t, "serve", "--show-url", "--ws", "127.0.0.1:9")
	again := voiceloop(t, command.Args[1:]...)
	again.Env = command.Env
	first, second := string(rig.Must(command.Output())), string(rig.Must(again.Output()))
	files := slices.Concat(rig.Must(filepath.Glob(command.Dir+"/*/ws-token")), rig.Must(filepath.Glob(command.Dir+"/*/*/*/ws-token")))
	if !regexp.MustCompile(`^ws://127.0.0.1:9/\w{26}\n$`).MatchString(first) || first != second || rig.Must(os.Stat(files[0])).Mode() != 0o600 {
		t.Error(first, second)
	}
}
