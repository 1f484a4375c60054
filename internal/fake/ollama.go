// Package fake has stand-ins for tests.
package fake

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ollama/ollama/api"
)

// Pieces of a scripted answer that stand for faults.
const (
	Hang     = "\x00hang"     // nothing more is sent
	Die      = "\x00die"      // the connection ends
	Fail     = "\x00fail"     // an error comes, after status 200
	Stall    = "\x00stall"    // nothing is sent for 3 s
	Thinking = "\x00thinking" // the thinking field is filled
)

const calling = "\x00call"

// Call is the piece that calls a tool, with arguments in JSON.
func Call(name, arguments string) string {
	return calling + `{"name":"` + name + `","arguments":` + arguments + `}`
}

// Ollama is a server with one model, "fake", whose answers are scripted.
type Ollama struct {
	// RemoteHost makes the model an alias for one in a cloud.
	RemoteHost string
	// Toolless makes it refuse tools.
	Toolless bool

	mu       sync.Mutex
	requests []api.ChatRequest
	server   *httptest.Server
}

// NewOllama starts a server and points OLLAMA_HOST at it. answer gives the pieces of the reply to a last message from the user or a tool.
func NewOllama(t testing.TB, answer func(said string) []string) *Ollama {
	o, mux := new(Ollama), http.NewServeMux()
	send := func(w http.ResponseWriter, value any) {
		_ = json.NewEncoder(w).Encode(value) // the client may have hung up
		w.(http.Flusher).Flush()
	}
	mux.HandleFunc("/api/version", func(w http.ResponseWriter, _ *http.Request) { send(w, map[string]string{"version": "0.24.0"}) })
	mux.HandleFunc("/api/show", func(w http.ResponseWriter, _ *http.Request) { send(w, api.ShowResponse{RemoteHost: o.RemoteHost}) })
	mux.HandleFunc("/api/pull", func(w http.ResponseWriter, _ *http.Request) {
		send(w, map[string]string{"error": "file does not exist"})
	})
	mux.HandleFunc("/api/tags", func(w http.ResponseWriter, _ *http.Request) {
		send(w, api.ListResponse{Models: []api.ListModelResponse{{Name: "fake:latest"}}})
	})
	mux.HandleFunc("/api/chat", func(w http.ResponseWriter, r *http.Request) {
		var request api.ChatRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			return
		}
		o.mu.Lock()
		o.requests = append(o.requests, request)
		o.mu.Unlock()
		if o.Toolless && request.Tools != nil {
			http.Error(w, `{"error":"fake does not support tools"}`, http.StatusBadRequest)
			return
		}
		var pieces []string
		if n := len(request.Messages); n > 0 && (request.Messages[n-1].Role == "user" || request.Messages[n-1].Role == "tool") {
			pieces = answer(request.Messages[n-1].Content)
		}
		for _, piece := range pieces {
			switch piece {
			case Hang:
				<-r.Context().Done()
				return
			case Stall:
				time.Sleep(3 * time.Second)
			case Die:
				return
			case Fail:
				send(w, map[string]string{"error": "the runner crashed"})
				return
			case Thinking:
				send(w, api.ChatResponse{Message: api.Message{Thinking: "Let me see."}})
			default:
				message := api.Message{Content: piece}
				if call, ok := strings.CutPrefix(piece, calling); ok {
					message = api.Message{ToolCalls: make([]api.ToolCall, 1)}
					_ = json.Unmarshal([]byte(call), &message.ToolCalls[0].Function) // the test has written it
				}
				send(w, api.ChatResponse{Message: message})
			}
		}
		send(w, api.ChatResponse{Done: true})
	})
	o.server = httptest.NewServer(mux)
	t.Cleanup(func() { o.server.Close() })
	t.Setenv("OLLAMA_HOST", o.server.URL)
	return o
}

// Restart cuts every connection, and listens at the same address again after a while.
func (o *Ollama) Restart(after time.Duration) (err error) {
	old := o.server
	old.Config.Close()
	old.Close()
	time.Sleep(after)
	o.server = &httptest.Server{Config: &http.Server{Handler: old.Config.Handler}}
	if o.server.Listener, err = net.Listen("tcp", old.Listener.Addr().String()); err == nil {
		o.server.Start()
	}
	return err
}

// Requests returns the chat requests so far.
func (o *Ollama) Requests() []api.ChatRequest {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.requests)
}

// ClosedPort returns the address of a server that has stopped.
func ClosedPort() string {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	return server.URL
}
