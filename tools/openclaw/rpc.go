package openclaw

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
	"voiceloop/internal/wait"
)

const (
	// Its files and tools are read again this often, and each reading has readLimit.
	readEvery, readLimit = 10 * time.Second, 30 * time.Second
	// These say who we are. Reading is all that we ask for: tools are run over HTTP.
	clientID, clientMode, role, scope = "cli", "cli", "operator", "operator.read"
)

var personaFiles = []string{"SOUL.md", "IDENTITY.md", "USER.md"}

type object = map[string]any

// frame is any that the gateway sends.
type frame struct {
	Type, ID string
	Payload  json.RawMessage
	Error    *struct {
		Message string
		Details struct {
			Code      string
			RequestID string `json:"requestId"`
		}
	}
}

// deviceKey returns the key that this machine is paired by, having made it if need be.
func deviceKey(path string) (ed25519.PrivateKey, error) {
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // which never fails
	if err := textfile.Create(path, hex.EncodeToString(seed)+"\n"); err != nil {
		return nil, err
	}
	text, err := textfile.Read(path)
	if seed, _ = hex.DecodeString(strings.TrimSpace(text)); err != nil || len(seed) != ed25519.SeedSize {
		return nil, cmp.Or(err, fmt.Errorf("%s is damaged; delete it, and pair again", path))
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

// Run keeps its tools listed, and its persona files copied into dir, until ctx ends. It calls tell after each reading, and each new failure.
func (g *Gateway) Run(ctx context.Context, dir string, tell func(news string)) {
	wait.Reconnect(ctx, readEvery, func(up func()) error {
		return g.connect(ctx, dir, func() {
			up()
			tell(fmt.Sprintf("connected, with %d tools", len(g.Tools())))
		})
	}, func(err error) { tell(wait.Cause(err).Error() + "; trying again") })
}

func (g *Gateway) connect(ctx context.Context, dir string, read func()) error {
	key, err := deviceKey(filepath.Join(dir, "device-key"))
	if err != nil {
		return err
	}
	opening, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	conn, _, err := websocket.Dial(opening, g.URL.JoinPath("rpc").String(), &websocket.DialOptions{HTTPClient: g.http})
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseNow() }() // it may be closed already
	conn.SetReadLimit(largestAnswer)
	for err = g.greet(opening, conn, key); err == nil; {
		if err = g.read(ctx, conn, dir); err == nil {
			read()
			wait.Sleep(ctx, readEvery)
			err = ctx.Err()
		}
	}
	return err
}

// greet answers the gateway's challenge with the device's signature.
func (g *Gateway) greet(ctx context.Context, conn *websocket.Conn, key ed25519.PrivateKey) error {
	var challenge struct {
		Payload struct {
			Nonce string
			TS    int64
		}
	}
	if err := wsjson.Read(ctx, conn, &challenge); err != nil {
		return err
	}
	public, encode := key.Public().(ed25519.PublicKey), base64.RawURLEncoding.EncodeToString
	id := fmt.Sprintf("%x", sha256.Sum256(public))
	signed := strings.Join([]string{"v3", id, clientID, clientMode, role, scope, fmt.Sprint(challenge.Payload.TS), g.token, challenge.Payload.Nonce, runtime.GOOS, ""}, "|")
	return ask(ctx, conn, "connect", object{"minProtocol": 3, "maxProtocol": 4, "role": role, "scopes": []string{scope}, "auth": object{"token": g.token},
		"client": object{"id": clientID, "displayName": "voiceloop", "version": "1", "platform": runtime.GOOS, "mode": clientMode},
		"device": object{"id": id, "publicKey": encode(public), "signature": encode(ed25519.Sign(key, []byte(signed))), "signedAt": challenge.Payload.TS, "nonce": challenge.Payload.Nonce}}, &object{})
}

func (g *Gateway) read(ctx context.Context, conn *websocket.Conn, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	var agents struct{ DefaultID string }
	if err := ask(ctx, conn, "agents.list", object{}, &agents); err != nil {
		return err
	}
	for _, name := range personaFiles {
		var answer struct{ File struct{ Content string } }
		if err := ask(ctx, conn, "agents.files.get", object{"agentId": agents.DefaultID, "name": name}, &answer); err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		if old, _ := textfile.Read(path); old != answer.File.Content && (name != "SOUL.md" || answer.File.Content != "") { // a missing one is empty
			if err := textfile.Write(path, answer.File.Content); err != nil {
				return err
			}
		}
	}
	var catalogue struct {
		Groups []struct {
			Tools []struct{ ID, Description string }
		}
	}
	if err := ask(ctx, conn, "tools.catalog", object{"agentId": agents.DefaultID}, &catalogue); err != nil {
		return err
	}
	var tools []chat.Tool
	for _, group := range catalogue.Groups {
		for _, tool := range group.Tools { // it does not give their parameters
			tools = append(tools, chat.Tool{Name: tool.ID, Description: tool.Description, Parameters: json.RawMessage(`{"type":"object","properties":{}}`)})
		}
	}
	g.tools.Store(&tools)
	return nil
}

// ask makes a request, and reads its answer past any events.
func ask(ctx context.Context, conn *websocket.Conn, method string, params object, answer any) error {
	id := rand.Text()
	err := wsjson.Write(ctx, conn, object{"type": "req", "id": id, "method": method, "params": params})
	for err == nil {
		var f frame
		switch err = wsjson.Read(ctx, conn, &f); {
		case err != nil || f.Type != "res" || f.ID != id:
		case f.Error == nil:
			return json.Unmarshal(f.Payload, answer)
		case f.Error.Details.Code == "PAIRING_REQUIRED":
			return errors.New("this machine is not paired; on the gateway's machine, run: openclaw devices approve " + f.Error.Details.RequestID)
		default:
			return fmt.Errorf("it refused %s: %s", method, f.Error.Message)
		}
	}
	return err
}
