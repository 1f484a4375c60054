package app

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"voiceloop/internal/textfile"
	"voiceloop/satellite"
)

var fitsURL = regexp.MustCompile(`^[\w.~-]+$`)

// secret returns the WebSocket's, making it first if there is none and create is set.
func (a *App) secret(create bool) (secret satellite.Secret, made bool, err error) {
	source, text := "VOICELOOP_WS_TOKEN", os.Getenv("VOICELOOP_WS_TOKEN")
	if text == "" {
		source = filepath.Join(a.Home, "ws-token")
		text, err = textfile.Read(source)
		if made = errors.Is(err, fs.ErrNotExist); made && create {
			text = strings.ToLower(rand.Text())
			err = textfile.Write(source, text+"\n")
		} else if made {
			err = errors.New("voiceloop serve has not run here; start it, or set VOICELOOP_WS_TOKEN to its secret")
		}
	}
	if text = strings.TrimSpace(text); err == nil && !fitsURL.MatchString(text) {
		err = fmt.Errorf("the secret in %s goes in a URL, so it must be letters, digits, dots, dashes and underscores", source)
	}
	return satellite.Secret(text), made, err
}

// reachable returns the HOST:PORT by which other machines reach an address that this one listens on.
func reachable(address string) string {
	host, port, _ := net.SplitHostPort(address) // the settings have checked it
	if ip, _ := netip.ParseAddr(host); host != "" && !ip.IsUnspecified() {
		return address
	}
	host = "127.0.0.1"
	own, _ := net.InterfaceAddrs() // with none, loopback is all there is
	for _, address := range own {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().Is4() && prefix.Addr().IsPrivate() {
			host = prefix.Addr().String()
			break
		}
	}
	return net.JoinHostPort(host, port)
}

func socketURL(address string, secret satellite.Secret) string {
	return "ws://" + reachable(address) + "/" + string(secret)
}

// running returns the HOST:PORT of the running server's HTTP, from this machine.
func (a *App) running() string {
	host, port, _ := net.SplitHostPort(cmp.Or(a.WS, fmt.Sprint(":", a.ReplyPort)))
	if ip, _ := netip.ParseAddr(host); host == "" || ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}

var errNoSocket = errors.New("the WebSocket is off; give its address with --ws")

// ShowURL prints the URL that a WebSocket device needs.
func (a *App) ShowURL() error {
	if a.WS == "" {
		return errNoSocket
	}
	secret, _, err := a.secret(true)
	if err == nil {
		fmt.Fprintln(a.out, socketURL(a.WS, secret))
	}
	return err
}
