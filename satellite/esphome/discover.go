package esphome

import (
	"context"
	"io"
	"log"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/mdns"
)

const service = "_esphomelib._tcp"

// Found is an ESPHome device that answered on the local network.
type Found struct {
	Name, Host, Project string
	Encrypted           bool
}

// Discover asks the local network for ESPHome devices, and waits so long for answers.
func Discover(ctx context.Context, wait time.Duration) ([]Found, error) {
	entries := make(chan *mdns.ServiceEntry, 256)
	err := mdns.QueryContext(ctx, &mdns.QueryParam{Service: service, Timeout: wait, Entries: entries, DisableIPv6: true, Logger: log.New(io.Discard, "", 0)})
	var all []Found
	for range len(entries) {
		entry := <-entries
		name, _, ours := strings.Cut(entry.Name, "."+service)
		if !ours || entry.AddrV4 == nil {
			continue
		}
		found := Found{Name: name, Host: strings.TrimSuffix(net.JoinHostPort(entry.AddrV4.String(), strconv.Itoa(entry.Port)), ":6053")}
		for _, field := range entry.InfoFields {
			switch key, value, _ := strings.Cut(field, "="); key {
			case "project_name":
				found.Project = value
			case "api_encryption":
				found.Encrypted = true
			}
		}
		all = append(all, found)
	}
	slices.SortFunc(all, func(a, b Found) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(all), err
}
