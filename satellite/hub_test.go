package satellite

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"net/netip"
	"testing"

	"voiceloop/internal/settings"
	"voiceloop/loop"
)

func newHub(network settings.Network) *Hub {
	h := NewHub(&network, slog.New(slog.DiscardHandler))
	h.Open(Stages{Voice: func(context.Context, string) (loop.Voice, error) { return nil, nil }})
	return h
}

func TestWhoGetsWhichSeat(t *testing.T) {
	h := newHub(settings.Network{MaxDevices: 3, Devices: []settings.Device{{Name: "hall", Room: "Hall", Address: "10.0.0.5"}}})
	admit := func(name, address string) (*Seat, error) {
		return h.Admit(t.Context(), Caller{Device: settings.Device{Name: name, Address: address}})
	}
	hall, _ := admit("", "10.0.0.5")
	first, _ := admit("", "10.0.0.6")
	second, _ := admit("", "10.0.0.6")
	if _, err := admit("", "10.0.0.7"); hall.Room != "Hall" || first.Name != "10.0.0.6" || second.Name != "10.0.0.6#2" || !errors.Is(err, ErrFull) {
		t.Error(hall.Caller, first.Caller, second.Caller, err)
	}
	context.AfterFunc(hall.Context(), hall.Leave)
	if again, err := admit("HALL", "10.0.0.9"); again != hall {
		t.Errorf("a device that dials again should take its own seat, even in a full house: %v", err)
	}
	for first.Leave(); len(h.seats) < keptSeats; {
		seat, _ := admit(fmt.Sprint(len(h.seats)), "")
		seat.Leave()
	}
	if _, err := admit("one more", ""); err != nil || len(h.seats) != keptSeats {
		t.Error(err, len(h.seats))
	}
}

func TestMetricsAndAnnouncementsNeedTheSecret(t *testing.T) {
	routes := newHub(settings.Network{}).Routes("secret")
	for _, c := range []struct {
		method, path, token string
		want                int
	}{{"GET", "/healthz", "", 200}, {"GET", "/metrics", "", 401}, {"GET", "/metrics", "secret", 200}, {"POST", "/announce", "secre", 401}, {"POST", "/announce", "secret", 400}} {
		request, answer := httptest.NewRequest(c.method, c.path, nil), httptest.NewRecorder() // from an address that is not loopback
		request.Header.Set("Authorization", "Bearer "+c.token)
		if routes.ServeHTTP(answer, request); answer.Code != c.want {
			t.Errorf("%v gave %d", c, answer.Code)
		}
	}
}

func TestOneAddressCannotUseUpThePort(t *testing.T) {
	listener, err := newHub(settings.Network{}).Listen("ws", "127.0.0.1:0", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	g, flooder, admitted := listener.(*guard), netip.MustParseAddr("10.0.0.1"), 0
	for range 10 * connectBurst {
		if g.count(flooder) != nil {
			admitted++
		}
	}
	if admitted < connectBurst || admitted > mostOpen || g.count(Address(net.JoinHostPort("10.0.0.2", "1"))) == nil {
		t.Error(admitted)
	}
}
