package peer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// URL is Home Assistant's.
const URL = "http://127.0.0.1:8123"

const configuration = `
homeassistant: {time_zone: UTC, unit_system: metric, country: US, language: en, internal_url: "` + URL + `"}
http: {server_host: 127.0.0.1}
frontend: {development_repo: DIR/nofrontend}
demo:
conversation:
assist_pipeline:
logger: {default: warning, logs: {homeassistant.bootstrap: info}}
`

const ownSentences = `{language: en, intents: {HassTurnOn: {data: [{sentences: ["let there be {name}"]}]}}}`

// Object is a JSON object.
type Object map[string]any

// Get returns the value at a path of keys, or nil.
func (o Object) Get(path ...string) any {
	var value any = map[string]any(o)
	for _, key := range path {
		inner, _ := value.(map[string]any)
		value = inner[key]
	}
	return value
}

// Text returns the string at a path of keys, or "".
func (o Object) Text(path ...string) string {
	text, _ := o.Get(path...).(string)
	return text
}

// HomeAssistant is a real one, with its demo home and an owner.
type HomeAssistant struct {
	// Token is the owner's.
	Token string
	// Socket is the owner's WebSocket.
	Socket  *websocket.Conn
	t       testing.TB
	dir     string
	process *exec.Cmd
	id      int
}

// StartHomeAssistant starts one, in a test that is Isolated. more is added to its configuration.
func StartHomeAssistant(t testing.TB, more string) *HomeAssistant {
	if os.Getenv("ISOLATED") == "" {
		t.Fatal("Home Assistant multicasts, so its tests must be Isolated")
	}
	h := &HomeAssistant{t: t, dir: t.TempDir()}
	check(t, os.MkdirAll(filepath.Join(h.dir, "nofrontend", "hass_frontend"), 0o700))
	check(t, os.WriteFile(filepath.Join(h.dir, "configuration.yaml"), []byte(strings.ReplaceAll(configuration, "DIR", h.dir)+more), 0o600))
	check(t, os.MkdirAll(filepath.Join(h.dir, "custom_sentences", "en"), 0o700))
	check(t, os.WriteFile(filepath.Join(h.dir, "custom_sentences", "en", "own.yaml"), []byte(ownSentences), 0o600))
	t.Cleanup(h.Stop)
	h.Start()
	h.Token = h.exchange(h.Post("/api/onboarding/users", Object{"name": "Owner", "username": "owner", "password": "owner", "client_id": URL + "/", "language": "en"}).Text("auth_code"))
	h.dial()
	h.Call("http/config/promote", nil) // or else it leaves loopback after five minutes
	return h
}

// Start starts it, and waits until it is ready.
func (h *HomeAssistant) Start() {
	log, err := os.Create(filepath.Join(h.dir, "output"))
	check(h.t, err)
	defer log.Close()
	h.process = exec.Command(installed("peers", "bin", "hass"), "-c", h.dir, "--skip-pip")
	h.process.Stdout, h.process.Stderr, h.process.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(h.t, h.process.Start())
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		output, _ := os.ReadFile(log.Name())
		if bytes.Contains(output, []byte("initialized in")) {
			break
		} else if time.Now().After(deadline) {
			h.t.Fatalf("Home Assistant did not start:\n%s", output)
		}
	}
	if h.Token != "" {
		h.dial()
	}
}

// Stop stops it, having let it save its registries.
func (h *HomeAssistant) Stop() {
	if h.Socket != nil {
		_ = h.Socket.CloseNow()
	}
	if process := h.process; process != nil {
		defer time.AfterFunc(20*time.Second, func() { _ = process.Process.Kill() }).Stop()
		_ = process.Process.Signal(syscall.SIGTERM)
		_ = process.Wait()
		h.process = nil
	}
}

func (h *HomeAssistant) exchange(code string) string {
	form := url.Values{"grant_type": {"authorization_code"}, "code": {code}, "client_id": {URL + "/"}}
	return h.object(h.Request("POST", "/auth/token", "application/x-www-form-urlencoded", form.Encode())).Text("access_token")
}

func (h *HomeAssistant) dial() {
	var err error
	h.Socket, _, err = websocket.Dial(h.t.Context(), URL+"/api/websocket", nil)
	check(h.t, err)
	h.Socket.SetReadLimit(-1)
	h.Next()
	check(h.t, wsjson.Write(h.t.Context(), h.Socket, Object{"type": "auth", "access_token": h.Token}))
	h.Next()
}

// Next returns the next message on the socket.
func (h *HomeAssistant) Next() (message Object) {
	h.t.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = h.Socket.CloseNow() }).Stop()
	check(h.t, wsjson.Read(h.t.Context(), h.Socket, &message))
	return message
}

// Call sends a command, and returns the message with its result.
func (h *HomeAssistant) Call(kind string, fields Object) Object {
	h.t.Helper()
	h.id++
	command := Object{"id": h.id, "type": kind}
	maps.Copy(command, fields)
	check(h.t, wsjson.Write(h.t.Context(), h.Socket, command))
	for {
		if message := h.Next(); message["type"] == "result" && message["success"] != true {
			h.t.Fatalf("%s: %v", kind, message["error"])
		} else if message["type"] == "result" {
			return message
		}
	}
}

// Request makes an HTTP request as the owner, and returns the body of its answer.
func (h *HomeAssistant) Request(method, path, kind, body string) []byte {
	h.t.Helper()
	request, err := http.NewRequest(method, URL+path, strings.NewReader(body))
	check(h.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + h.Token}, "Content-Type": {cmp.Or(kind, "application/json")}}
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}).Do(request)
	check(h.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if check(h.t, err); response.StatusCode/100 != 2 {
		h.t.Fatalf("%s: %s: %s", path, response.Status, answer)
	}
	return answer
}

func (h *HomeAssistant) object(data []byte) (o Object) {
	check(h.t, json.Unmarshal(data, &o))
	return o
}

// Post sends JSON, and returns that of the answer.
func (h *HomeAssistant) Post(path string, body Object) Object {
	h.t.Helper()
	data, err := json.Marshal(body)
	check(h.t, err)
	return h.object(h.Request("POST", path, "", string(data)))
}

// Add sets up an integration.
func (h *HomeAssistant) Add(integration string, form Object) {
	h.t.Helper()
	const flows = "/api/config/config_entries/flow"
	if result := h.Post(flows+"/"+h.Post(flows, Object{"handler": integration}).Text("flow_id"), form); result["type"] != "create_entry" {
		h.t.Fatalf("%s: %v", integration, result)
	}
}

// Guest returns the token of a new user who is no admin.
func (h *HomeAssistant) Guest() string {
	id := h.Call("config/auth/create", Object{"name": "Guest", "group_ids": []string{"system-users"}}).Text("result", "user", "id")
	h.Call("config/auth_provider/homeassistant/create", Object{"user_id": id, "username": "guest", "password": "guest"})
	flow := h.Post("/auth/login_flow", Object{"client_id": URL + "/", "redirect_uri": URL + "/", "handler": []any{"homeassistant", nil}}).Text("flow_id")
	return h.exchange(h.Post("/auth/login_flow/"+flow, Object{"client_id": URL + "/", "username": "guest", "password": "guest"}).Text("result"))
}

// Expose shows entities to Assist, or hides them.
func (h *HomeAssistant) Expose(shown bool, ids ...string) {
	h.Call("homeassistant/expose_entity", Object{"assistants": []string{"conversation"}, "entity_ids": ids, "should_expose": shown})
}

// Place puts an entity's device in an area.
func (h *HomeAssistant) Place(id, area string) {
	device := h.Call("config/entity_registry/get", Object{"entity_id": id}).Text("result", "device_id")
	h.Call("config/device_registry/update", Object{"device_id": device, "area_id": area})
}

// State returns an entity's.
func (h *HomeAssistant) State(id string) Object {
	return h.object(h.Request("GET", "/api/states/"+id, "", ""))
}

// Signal sends it one.
func (h *HomeAssistant) Signal(signal os.Signal) { check(h.t, h.process.Process.Signal(signal)) }
