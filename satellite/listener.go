package satellite

import (
	"fmt"
	"net"
	"net/netip"
	"sync"

	"golang.org/x/time/rate"
)

// Each address may open connectBurst connections at once and then connectRate a second, and keep mostOpen on a port.
const connectRate, connectBurst, mostOpen = 20, 100, 128

// guard is a listener that turns away strangers and floods.
type guard struct {
	net.Listener
	journal *Journal
	admits  func(netip.Addr) error

	mu      sync.Mutex
	callers map[netip.Addr]*source
}

type source struct {
	limiter *rate.Limiter
	open    int
}

// Listen opens a TCP port, which the named setting chose. admits may be nil, to let any address in.
func (j *Journal) Listen(setting, address string, admits func(netip.Addr) error) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; stop the other program or voiceloop that has the port, or choose another with --%s", err, setting)
	}
	return &guard{Listener: listener, journal: j, admits: admits, callers: map[netip.Addr]*source{}}, nil
}

// Address returns the IP address in HOST:PORT.
func Address(hostPort string) netip.Addr {
	address, _ := netip.ParseAddrPort(hostPort) // a TCP connection's is always well formed
	return address.Addr().Unmap().WithZone("")
}

func (g *guard) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		from := Address(conn.RemoteAddr().String())
		if g.admits != nil {
			err = g.admits(from)
		}
		if err != nil {
			g.journal.Refuse("address", from.String(), err.Error())
		} else if release := g.count(from); release != nil {
			return guarded{conn, release}, nil
		} else {
			g.journal.Refuse("rate", from.String(), fmt.Sprintf("an address may connect %d times a second, and keep %d connections", connectRate, mostOpen))
		}
		conn.Close()
	}
}

// count returns what to call when a new connection closes, or nil if there are too many.
func (g *guard) count(from netip.Addr) (release func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.callers[from]
	if s == nil {
		for address, other := range g.callers {
			if other.open == 0 && other.limiter.Tokens() >= connectBurst {
				delete(g.callers, address)
			}
		}
		s = &source{limiter: rate.NewLimiter(connectRate, connectBurst)}
		g.callers[from] = s
	}
	if s.open >= mostOpen || !s.limiter.Allow() {
		return nil
	}
	s.open++
	return sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		s.open--
	})
}

type guarded struct {
	net.Conn
	release func()
}

func (c guarded) Close() error {
	c.release()
	return c.Conn.Close()
}
