package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/mdns"

	"voiceloop/audio"
	"voiceloop/internal/fake"
	"voiceloop/internal/fake/voicepe"
	"voiceloop/internal/peer"
	"voiceloop/internal/rig"
	"voiceloop/satellite/esphome/wire"
)

func python(t *testing.T, script string, args ...string) (found map[string]string) {
	out := strings.TrimSpace(peer.Python(t, append([]string{filepath.Join("testdata", script)}, args...)...))
	if err := json.Unmarshal([]byte(out[strings.LastIndex(out, "\n")+1:]), &found); err != nil {
		t.Fatal(out)
	}
	return found
}

func TestTheWyomingLibraryUsesEachService(t *testing.T) {
	ollama := fake.NewOllama(t, scripted)
	found := python(t, "wyoming_client.py", serve(t, "").wyoming)
	for _, way := range []string{"whole", "streamed"} {
		if strings.Count(found[way], "rabbit") != 2 || strings.Count(found[way], "tiger") != 2 {
			t.Errorf("the %s text, sent back twice, was heard as %q", way, found[way])
		}
	}
	if found["voice"] != "af_heart" || found["language"] != "en" || found["handled"] != "The capital is Paris." || !strings.Contains(found["refused"], `did you mean "af_heart"`) {
		t.Error(found)
	}
	if requests := ollama.Requests(); len(requests[len(requests)-1].Messages) != 4 {
		t.Error("the second turn did not have the first in its history")
	}
}

func TestTheStandInSatisfiesTheESPHomeLibrary(t *testing.T) {
	if !peer.Isolated(t) { // the library may open multicast sockets
		return
	}
	for text, key := range map[string][]byte{"": nil, keyText: key} {
		device := voicepe.NewStock(t, "pe", key)
		go func() {
			for t.Context().Err() == nil && device.State() != "idle" {
				time.Sleep(10 * time.Millisecond)
			}
			device.Wake()
		}()
		want := map[string]string{"name": "pe", "format": "flac 48000", "phrase": "Okay Nabu", "word": "okay_nabu", "bytes": "1024", "announced": "True"}
		if found := python(t, "esphome_client.py", device.Address, text, fake.ClosedPort()); !maps.Equal(found, want) {
			t.Error(found)
		}
		if lights, _ := device.Seen(); !slices.Equal(lights, []uint64{wire.VADEnd, wire.TTSEnd, wire.RunEnd}) {
			t.Error(lights)
		}
	}
	for text, want := range map[string]string{"": "RequiresEncryptionAPIError", wrong: "InvalidEncryptionKeyAPIError"} {
		if found := python(t, "esphome_client.py", voicepe.NewStock(t, "pe", key).Address, text, ""); found["refused"] != want {
			t.Error(found)
		}
	}
}

func TestAHomeAssistantPipeline(t *testing.T) {
	if !peer.Isolated(t) {
		return
	}
	fake.NewOllama(t, scripted)
	host, port, _ := net.SplitHostPort(serve(t, "").wyoming)
	home := peer.StartHomeAssistant(t, "")
	home.Add("wyoming", peer.Object{"host": host, "port": json.Number(port)})
	id := home.Call("assist_pipeline/pipeline/create", peer.Object{"name": "ours", "language": "en", "stt_engine": "stt.voiceloop", "stt_language": "en",
		"conversation_engine": "conversation.voiceloop", "conversation_language": "en", "tts_engine": "tts.voiceloop", "tts_language": "en",
		"tts_voice": "af_heart", "wake_word_entity": nil, "wake_word_id": nil}).Text("result", "id")
	question := append(rig.Said(t, "am_michael", capital), quiet(30)...)
	home.Call("assist_pipeline/run", peer.Object{"pipeline": id, "start_stage": "stt", "end_stage": "tts", "input": peer.Object{"sample_rate": audio.MicRate}})
	handler := byte(home.Next().Get("event", "data", "runner_data", "stt_binary_handler_id").(float64))
	go func() { // it never says that the sound is over: the server must find the end of the turn
		for block := range slices.Chunk(question, 320) {
			if time.Sleep(20 * time.Millisecond); home.Socket.Write(t.Context(), websocket.MessageBinary, append([]byte{handler}, audio.PCM(block)...)) != nil {
				return
			}
		}
	}()
	events := map[string]peer.Object{}
	for events["run-end"] == nil {
		e := home.Next()
		events[e.Text("event", "type")] = e
	}
	url := events["tts-end"].Text("event", "data", "tts_output", "url")
	if events["stt-end"].Text("event", "data", "stt_output", "text") != capital || url == "" {
		t.Fatal(events)
	}
	mp3, wav := filepath.Join(t.TempDir(), "reply.mp3"), filepath.Join(t.TempDir(), "reply.wav")
	rig.Must(0, os.WriteFile(mp3, home.Request("GET", url, "", ""), 0o600))
	rig.Must(exec.Command("ffmpeg", "-i", mp3, wav).Output())
	if got := rig.Heard(t, rig.Must(audio.ReadWAV(wav))); got != "the capital is paris" {
		t.Error(got)
	}
}

func TestDevicesFindsAVoicePE(t *testing.T) {
	if !peer.Isolated(t) {
		return
	}
	rig.Must(exec.Command("ip", "route", "add", "224.0.0.0/4", "dev", "lo", "src", "127.0.0.1").Output())
	service := rig.Must(mdns.NewMDNSService("home-assistant-voice-0a1b2c", "_esphomelib._tcp", "", "pe.local.", 6053, []net.IP{{127, 0, 0, 9}},
		[]string{"project_name=Nabu Casa.Home Assistant Voice PE", "api_encryption=Noise_NNpsk0_25519_ChaChaPoly_SHA256"}))
	responder := rig.Must(mdns.NewServer(&mdns.Config{Zone: service}))
	defer func() { _ = responder.Shutdown() }()
	if got := run(t, "", "devices", "--json"); !strings.Contains(got, `{"encrypted":true,"host":"127.0.0.9","name":"home-assistant-voice-0a1b2c"`) {
		t.Error(got)
	}
}

func TestWyomingAnswersOnlyListedAddresses(t *testing.T) {
	if !peer.Isolated(t) {
		return
	}
	for _, address := range []string{"10.0.0.2", "10.0.0.3"} {
		rig.Must(exec.Command("ip", "address", "add", address, "dev", "lo").Output())
	}
	fake.NewOllama(t, scripted)
	s := serve(t, "wyoming-allow = ['10.0.0.2']")
	for address, answered := range map[string]bool{"10.0.0.2": true, "10.0.0.3": false} {
		conn := rig.Must((&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(address)}}).Dial("tcp", s.wyoming))
		fmt.Fprintln(conn, `{"type":"describe"}`)
		if n, _ := conn.Read(make([]byte, 1)); n > 0 != answered {
			t.Errorf("%s: answered should be %v", address, answered)
		}
		conn.Close()
	}
	s.await("--wyoming-allow 10.0.0.3")
}
