package peer

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The gateway's address and token.
const GatewayURL, GatewayToken = "http://127.0.0.1:18789", "a-gateway-token"

// Gateway is a real OpenClaw gateway, which pairs no device by itself.
type Gateway struct {
	// Workspace is its agent's folder.
	Workspace string
	t         testing.TB
	home      string
}

// NewGateway sets one up, in a test that is Isolated. Its agent's model is the OpenAI-style server at modelURL.
func NewGateway(t testing.TB, modelURL string) *Gateway {
	g := &Gateway{Workspace: t.TempDir(), t: t, home: t.TempDir()}
	check(t, os.WriteFile(filepath.Join(g.home, "openclaw.json"), fmt.Appendf(nil, `{
		"gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": %q},
			"http": {"endpoints": {"chatCompletions": {"enabled": true}}}, "nodes": {"pairing": {"autoApproveLocal": false}}},
		"models": {"providers": {"local": {"baseUrl": %q, "apiKey": "none", "api": "openai-completions",
			"models": [{"id": "fake", "name": "fake", "contextWindow": 128000, "maxTokens": 1000}]}}},
		"agents": {"defaults": {"workspace": %q, "model": {"primary": "local/fake"}}}}`, GatewayToken, modelURL, g.Workspace), 0o600))
	return g
}

// Command returns a run of its command line.
func (g *Gateway) Command(args ...string) *exec.Cmd {
	if os.Getenv("ISOLATED") == "" {
		g.t.Fatal("OpenClaw multicasts and calls home, so its tests must be Isolated")
	}
	command := exec.CommandContext(g.t.Context(), installed("gateway", "bin", "openclaw"), args...)
	command.Env = []string{"HOME=" + g.home, "TMPDIR=" + g.home, "OPENCLAW_STATE_DIR=" + g.home, "PATH=" + installed("gateway", "bin") + ":/usr/bin:/bin"}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	command.WaitDelay = time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}

// Start starts the gateway, which takes some seconds to listen. It calls died if that ends before the test does.
func (g *Gateway) Start(died func()) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for range 3 { // as a service manager would
			out, err := g.Command("gateway").CombinedOutput()
			if g.t.Context().Err() != nil {
				return
			}
			g.t.Logf("the gateway ended: %v\n%s", err, out)
		}
		died()
	}()
	g.t.Cleanup(func() { <-ended })
}
