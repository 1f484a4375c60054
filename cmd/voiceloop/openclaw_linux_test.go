package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"voiceloop/internal/fake"
	"voiceloop/internal/peer"
	"voiceloop/internal/rig"
)

func TestARealOpenClawGateway(t *testing.T) {
	if !peer.Isolated(t) {
		return
	}
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{"role":"assistant","content":"It is forty-two."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer agent.Close()
	gateway := peer.NewGateway(t, agent.URL)
	write := func(name, text string) {
		rig.Must(0, os.WriteFile(filepath.Join(gateway.Workspace, name), []byte(text), 0o600))
	}
	write("SOUL.md", "You are a lobster.")
	ollama := fake.NewOllama(t, func(said string) []string {
		if tool, calls := strings.CutPrefix(said, "call "); calls {
			return []string{fake.Call(tool, "{}")}
		} else if strings.Contains(said, `"sessions"`) {
			return []string{"I have the list."}
		}
		return []string{"Hello."}
	})
	t.Setenv("OPENCLAW_GATEWAY_TOKEN", peer.GatewayToken)
	command := voiceloop(t, "--model", "fake", "--json", "--text", "--no-tts", "--no-greeting", "--openclaw", peer.GatewayURL,
		"--config", settingsFile(t, "[routes]\ndirect = ['openclaw.sessions_list', 'openclaw.request_reasoning']"))
	in, out := rig.Must(command.StdinPipe()), bufio.NewScanner(rig.Must(command.StdoutPipe()))
	rig.Must(0, command.Start())
	await := func(pattern string) string {
		t.Helper()
		for out.Scan() {
			if t.Log(out.Text()); strings.Contains(out.Text(), peer.GatewayToken) {
				t.Error("the token is shown")
			} else if found := regexp.MustCompile(pattern).FindStringSubmatch(out.Text()); found != nil {
				return found[len(found)-1]
			}
		}
		t.Fatal("it never printed", pattern)
		return ""
	}
	await("may leave this machine")
	await("trying again")
	gateway.Start(func() { in.Close() })
	if said, err := gateway.Command("devices", "approve", await(`devices approve ([\w-]+)`)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	await("OpenClaw: connected")
	write("IDENTITY.md", "Your name is Pinch.")
	await("Reloaded .*IDENTITY.md")
	for _, turn := range [][2]string{{"call sessions_list", "I have the list"}, {"call exec", "not allowed"}, {"call request_reasoning", "It is forty-two"}} {
		fmt.Fprintln(in, turn[0])
		await(turn[1])
	}
	requests := ollama.Requests()
	if last := requests[len(requests)-1]; !strings.HasPrefix(last.Messages[0].Content, "You are a lobster.\n\nYour name is Pinch.") || len(last.Tools) != 2 {
		t.Error(last)
	}
	in.Close()
	rig.Must(0, command.Wait())
}
