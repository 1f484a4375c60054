package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"voiceloop/internal/chat"
)

// Network is the settings of the network mode.
type Network struct {
	// WS and Wyoming are addresses to listen on, or empty for none.
	WS, Wyoming          string
	ReplyPort            int
	FollowUp, Expiry     time.Duration
	MaxTurns, MaxDevices int
	// WyomingLevel is that of a turn that Home Assistant sends as text.
	WyomingLevel          chat.Level
	Transcripts           bool
	voicePE, wyomingAllow []string
	// Allowed are the addresses, besides loopback, that may use Wyoming.
	Allowed []netip.Prefix
	Devices []Device
	// NetworkFlags are for the commands that use these settings.
	NetworkFlags *pflag.FlagSet
}

// Device is a satellite that the owner has described.
type Device struct {
	Name, Room, Voice string
	// VoicePE is the host of a device with stock firmware, and Key its encryption key.
	VoicePE, Key string
	// Address is where a reflashed device calls from.
	Address string
	// Cap is the highest level that anyone has at it, if that is given.
	Cap string
}

// Limit is its cap.
func (d Device) Limit() (limit chat.Level) {
	_ = limit.Set(cmp.Or(d.Cap, "owner")) // which has been checked
	return limit
}

func (d *Device) flags() *pflag.FlagSet {
	return fields(map[string]*string{"room": &d.Room, "voice": &d.Voice, "voice-pe": &d.VoicePE, "key": &d.Key, "address": &d.Address, "cap": &d.Cap}, nil)
}

func (n *Network) networkFlags() *pflag.FlagSet {
	f := pflag.NewFlagSet("network", pflag.ContinueOnError)
	f.StringSliceVar(&n.voicePE, "voice-pe", nil, "connect to the stock Voice PE at this `host`; may be repeated")
	f.StringVar(&n.WS, "ws", ":8765", "the `address` for the WebSocket, or off")
	f.StringVar(&n.Wyoming, "wyoming", ":10300", "the `address` for Wyoming, or off")
	f.StringSliceVar(&n.wyomingAllow, "wyoming-allow", nil, "let this IP `address` or range use Wyoming; may be repeated")
	f.Var(&n.WyomingLevel, "wyoming-level", "the level of a turn that Home Assistant sends as text (default guest)")
	f.IntVar(&n.ReplyPort, "reply-port", 8766, "the `port` from which stock devices fetch replies")
	f.DurationVar(&n.FollowUp, "follow-up", 6*time.Second, "how long a device listens after a reply; 0 for no bound")
	f.IntVar(&n.MaxTurns, "max-turns", 8, "turns for each wake word; 0 for no bound")
	f.DurationVar(&n.Expiry, "history-expiry", 10*time.Minute, "how long a device's unused history is kept; 0 for no bound")
	f.IntVar(&n.MaxDevices, "max-devices", 16, "how many devices may be connected at once")
	f.BoolVar(&n.Transcripts, "transcripts", false, "put what is said in the server's log")
	n.NetworkFlags = f
	return f
}

func (n *Network) checkNetwork() error {
	problems := []error{listenAddress("ws", &n.WS), listenAddress("wyoming", &n.Wyoming), within("reply-port", n.ReplyPort, 0, 65535),
		within("follow-up", n.FollowUp, 0, time.Hour), within("max-turns", n.MaxTurns, 0, 1000),
		within("history-expiry", n.Expiry, 0, 1000*time.Hour), within("max-devices", n.MaxDevices, 1, 100)}
	for _, host := range n.voicePE {
		host = strings.TrimSpace(host)
		if !slices.ContainsFunc(n.Devices, func(d Device) bool {
			return strings.EqualFold(d.VoicePE, host) || d.VoicePE != "" && strings.EqualFold(d.Name, host)
		}) {
			n.Devices = append(n.Devices, Device{VoicePE: host})
		}
	}
	for i := range n.Devices {
		d := &n.Devices[i]
		d.Voice, d.Key = strings.ToLower(d.Voice), strings.TrimSpace(cmp.Or(d.Key, os.Getenv("VOICELOOP_VOICE_PE_KEY")))
		problems = append(problems, new(chat.Level).Set(cmp.Or(d.Cap, "owner")))
		if strings.EqualFold(d.Key, "none") {
			d.Key = ""
		}
		if address, err := netip.ParseAddr(d.Address); err == nil {
			n.Allowed = append(n.Allowed, netip.PrefixFrom(address, address.BitLen()))
		} else if d.Address != "" {
			problems = append(problems, fmt.Errorf("the address of the device %s is %q; give an IP address such as 192.168.1.50", d.Name, d.Address))
		}
	}
	for _, text := range n.wyomingAllow {
		text = strings.TrimSpace(text)
		prefix, err := netip.ParsePrefix(text)
		if address, single := netip.ParseAddr(text); single == nil {
			prefix = netip.PrefixFrom(address, address.BitLen())
		} else if err != nil {
			problems = append(problems, fmt.Errorf("wyoming-allow has %q; give IP addresses or ranges, such as 192.168.1.20 or 192.168.1.0/24", text))
		}
		n.Allowed = append(n.Allowed, prefix)
	}
	return errors.Join(problems...)
}

// listenAddress takes HOST:PORT, a bare port, or off.
func listenAddress(name string, address *string) error {
	if _, err := strconv.Atoi(*address); err == nil {
		*address = ":" + *address
	}
	if strings.EqualFold(*address, "off") || *address == "false" || *address == "" {
		*address = ""
	} else if _, _, err := net.SplitHostPort(*address); err != nil {
		return fmt.Errorf("%s is %q; give a port, HOST:PORT, or off", name, *address)
	}
	return nil
}
