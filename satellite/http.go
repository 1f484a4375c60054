package satellite

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	// WriteLimit is how long a device may take to accept a message before it is dropped.
	WriteLimit = 3 * time.Second
	// An announcement may have longestAnnouncement bytes, and waits announceWait for a busy device.
	longestAnnouncement, announceWait = 16 << 10, 45 * time.Second
)

// Secret is what the WebSocket and announcements need.
type Secret string

// Is says whether text is the secret, in a time that gives nothing away.
func (s Secret) Is(text string) bool { return subtle.ConstantTimeCompare([]byte(s), []byte(text)) == 1 }

func (s Secret) borneBy(r *http.Request) bool {
	return s.Is(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}

// Routes returns the health, metrics and announcement routes, for a protocol to add its own to.
func (h *Hub) Routes(secret Secret) *http.ServeMux {
	mux, metrics := http.NewServeMux(), promhttp.HandlerFor(h.registry, promhttp.HandlerOpts{})
	mux.HandleFunc("GET /healthz", h.health)
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if Address(r.RemoteAddr).IsLoopback() || secret.borneBy(r) { // they show when somebody is at home
			metrics.ServeHTTP(w, r)
		} else {
			http.Error(w, "give the secret as a bearer token", http.StatusUnauthorized)
		}
	})
	mux.HandleFunc("POST /announce", func(w http.ResponseWriter, r *http.Request) {
		if secret.borneBy(r) {
			h.announce(w, r)
		} else {
			http.Error(w, "give the secret as a bearer token", http.StatusUnauthorized)
		}
	})
	return mux
}

func (h *Hub) health(w http.ResponseWriter, _ *http.Request) {
	if h.draining.Err() != nil {
		http.Error(w, "stopping", http.StatusServiceUnavailable)
		return
	}
	select {
	case <-h.ready:
		fmt.Fprintln(w, "ok")
	default:
		http.Error(w, "loading", http.StatusServiceUnavailable)
	}
}

// Serve answers HTTP on listener until ctx ends.
func (h *Hub) Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 16 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: slog.NewLogLogger(h.Log.Handler(), slog.LevelError)}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
