// Package llm talks to a language model on Ollama, and starts an Ollama of its own where none runs.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"

	"voiceloop/internal/bundle"
	"voiceloop/internal/disk"
	"voiceloop/internal/janitor"
)

const answerLimit, startLimit = 2 * time.Second, 30 * time.Second

// Server is the user's Ollama, or a private one.
type Server struct {
	// URL is where it listens.
	URL *url.URL
	// Private says that it was started for this process, and ends with it.
	Private bool

	client  *api.Client
	home    string // of a private server
	mu      sync.Mutex
	process *janitor.Janitor
}

var (
	errAway = errors.New("that address is on the internet, and no word may leave the house")
	// Private networks such as Tailscale's use the carriers' range.
	carrierRange = netip.MustParsePrefix("100.64.0.0/10")
)

func atHome(address netip.Addr) bool {
	return !address.IsGlobalUnicast() || address.IsPrivate() || carrierRange.Contains(address)
}

func (s *Server) point(at *url.URL) {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !atHome(target.Addr().Unmap()) {
			return errAway
		}
		return nil
	}}
	// This transport uses no proxy.
	s.URL, s.client = at, api.NewClient(at, &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext}})
}

// Connect finds the Ollama at OLLAMA_HOST or, if none answers, starts one that keeps its files in home.
func Connect(ctx context.Context, home string) (*Server, error) {
	s := &Server{home: home}
	s.point(envconfig.Host())
	switch err := s.ping(ctx); {
	case err == nil:
		return s, nil
	case errors.Is(err, errAway):
		return nil, fmt.Errorf("OLLAMA_HOST is %s: %w", s.URL.Host, errAway)
	}
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.Private = true
	s.point(&url.URL{Scheme: "http", Host: probe.Addr().String()})
	if err := probe.Close(); err != nil {
		return nil, err
	}
	_, err = s.ensure(ctx)
	return s, err
}

func (s *Server) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	_, err := s.client.Version(ctx)
	return err
}

// ensure starts a private server that is not running, and says whether it had to.
func (s *Server) ensure(ctx context.Context) (started bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.Private || s.process != nil {
		return false, nil
	}
	return true, s.start(ctx)
}

func (s *Server) start(ctx context.Context) error {
	program, err := exec.LookPath("ollama")
	if err != nil {
		if program, err = exec.LookPath(bundle.Path("ollama/bin/ollama")); err != nil {
			return errors.New("no Ollama answers at OLLAMA_HOST, and none is installed here; start it, or get it from ollama.com")
		}
	}
	if err := os.MkdirAll(s.home, 0o700); err != nil {
		return disk.Advise(err)
	}
	log, err := os.Create(filepath.Join(s.home, "server.log"))
	if err != nil {
		return disk.Advise(err)
	}
	defer log.Close()
	library := envconfig.Models()
	if _, err := os.Stat(library); err != nil && os.Getenv("OLLAMA_MODELS") == "" {
		library = filepath.Join(s.home, "models")
	}
	// It runs at a lower priority, so that it never holds up the first sound.
	process, err := janitor.Start(`nice -n 10 "$1" serve & server=$!; trap '' TERM`,
		`kill -TERM 0; (sleep 2; kill -KILL 0) & wait $server; kill -KILL 0`,
		func(shell *exec.Cmd) {
			shell.Stdout, shell.Stderr = log, log
			shell.Env = append(os.Environ(), "HOME="+s.home, "OLLAMA_HOST="+s.URL.Host, "OLLAMA_MODELS="+library,
				"OLLAMA_NO_CLOUD=1", "OLLAMA_NOPRUNE=1", "OLLAMA_DEBUG=0")
		}, program)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(startLimit); s.ping(ctx) != nil; time.Sleep(20 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			process.Close()
			return cmp.Or(ctx.Err(), fmt.Errorf("%s did not start; see %s", program, log.Name()))
		}
	}
	s.process = process
	return nil
}

// Close stops a private server. A later request starts it again.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		s.process.Close()
		s.process = nil
	}
}
