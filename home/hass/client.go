// Package hass keeps a live catalogue of a Home Assistant, and calls its services, over its WebSocket.
// Any user's token will do.
package hass

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"voiceloop/home"
	"voiceloop/internal/wait"
)

const (
	answerLimit, longestBackoff = 10 * time.Second, 5 * time.Second
	// It is pinged this often. No event tells of a change to the exposure of an entity outside the registry, so all is read again at times.
	pingEvery, reloadEvery = 10 * time.Second, time.Minute
	// Home Assistant may ban an address that keeps trying a wrong token.
	refusalWait = 10 * time.Minute
	// settle gathers a burst of changes into one reload.
	settle = 200 * time.Millisecond
	// largestMessage, 128 MiB, is room for some 100,000 entities.
	largestMessage = 128 << 20
)

// Client is a home.House.
type Client struct {
	// URL is Home Assistant's, without a path.
	URL       *url.URL
	token     string
	http      *http.Client
	catalogue atomic.Pointer[home.Catalogue]
	link      atomic.Pointer[link]
}

// New returns a client that has yet to connect.
func New(address, token string) (*Client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	at, err := url.Parse(strings.TrimSpace(address))
	if err != nil || at.Host == "" || at.Scheme != "http" && at.Scheme != "https" {
		return nil, errors.New("HA_URL should look like http://homeassistant.local:8123")
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, errors.New("HA_URL is set and HA_TOKEN is not; make a long-lived access token on your profile's Security page in Home Assistant")
	}
	at.Path, at.RawQuery, at.User = strings.TrimSuffix(strings.TrimRight(at.Path, "/"), "/api"), "", nil
	c := &Client{URL: at, token: token, http: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}} // which uses no proxy
	c.catalogue.Store(new(home.Catalogue))
	return c, nil
}

// Catalogue returns the latest, and whether its states are live.
func (c *Client) Catalogue() (*home.Catalogue, bool) { return c.catalogue.Load(), c.link.Load() != nil }

// Call runs a service.
func (c *Client) Call(ctx context.Context, call home.Call) (map[string]json.RawMessage, error) {
	l := c.link.Load()
	if l == nil {
		return nil, home.ErrOffline
	}
	domain, service, _ := strings.Cut(call.Service, ".")
	var result struct{ Response map[string]json.RawMessage }
	err := l.ask(ctx, object{"type": "call_service", "domain": domain, "service": service, "service_data": call.Data,
		"target": object{"entity_id": call.Entities}, "return_response": call.Response}, &result)
	return result.Response, err
}

// Run keeps connected until ctx ends. It calls changed with nil for each new catalogue, and with each new reason for having no connection.
func (c *Client) Run(ctx context.Context, changed func(error)) {
	refused := false
	wait.Reconnect(ctx, longestBackoff, func(up func()) error {
		if refused {
			wait.Sleep(ctx, refusalWait)
		}
		err := c.connect(ctx, func() {
			up()
			changed(nil)
		})
		refused = errors.Is(err, errToken)
		return err
	}, func(err error) {
		changed(fmt.Errorf("cannot use Home Assistant at %s: %w", c.URL.Host, wait.Cause(err)))
	})
}

var errToken = errors.New("it refused HA_TOKEN; make a new long-lived access token on your profile's Security page")

func (c *Client) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, c.URL.JoinPath("api", "websocket").String(), &websocket.DialOptions{HTTPClient: c.http})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(largestMessage)
	var m message
	if err = wsjson.Read(ctx, conn, &m); err == nil {
		err = wsjson.Write(ctx, conn, object{"type": "auth", "access_token": c.token})
	}
	if err == nil {
		err = wsjson.Read(ctx, conn, &m)
	}
	if err == nil && m.Type != "auth_ok" {
		err = errToken
	}
	if err != nil {
		_ = conn.CloseNow() // it may be closed already
	}
	return conn, err
}

func (c *Client) connect(ctx context.Context, loaded func()) error {
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	l := &link{conn: conn, ctx: ctx, stale: make(chan struct{}, 1), waiting: map[int]chan message{}, states: map[string]*atomic.Pointer[home.State]{}}
	var reader sync.WaitGroup
	reader.Go(func() { cancel(l.read()) })
	defer reader.Wait()
	defer cancel(nil)
	defer c.link.Store(nil)
	err = l.subscribe()
	for reload, pings := time.After(0), time.Tick(pingEvery); err == nil; {
		select {
		case <-reload:
			var catalogue *home.Catalogue
			if catalogue, err = c.load(l); err == nil {
				c.catalogue.Store(catalogue)
				c.link.Store(l)
				loaded()
			}
			reload = time.After(reloadEvery)
		case <-l.stale:
			reload = time.After(settle)
		case <-pings:
			err = l.get(object{"type": "ping"}, nil)
		case <-ctx.Done():
			err = errors.New("the connection was lost")
		}
	}
	return err
}
