package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// The values of Opening.
const Refuse, Confirm, PIN = "refuse", "confirm", "pin"

// Control is the settings of the home and of tools.
type Control struct {
	HomeURL, HomeToken string
	// Opening is what it takes to unlock a door.
	Opening, PIN string
	Room, Player string
	Routes       Routes
	MCP          []Server
	mcpURL       string
}

// Routes are globs over entity ids and the names of MCP tools.
type Routes struct{ Direct, Confirm, Blocked []string }

// Server is an MCP server, which has a command or a URL.
type Server struct {
	Name, URL, Token, Transport string
	Command, Env                []string
}

func (c *Control) controlFlags(f *pflag.FlagSet) {
	f.StringVar(&c.Room, "room", "", "the Home Assistant `area` that this microphone is in")
	f.StringVar(&c.Player, "player", "", "the `name` of the media player to use when none is named or in the room")
	f.StringVar(&c.Opening, "opening", "", "what unlocking a door takes: refuse, confirm or pin (default pin if one is set, else refuse)")
}

// homeFlags lets [home] hold the secrets, which are never flags.
func (c *Control) homeFlags() *pflag.FlagSet {
	return fields(map[string]*string{"url": &c.HomeURL, "token": &c.HomeToken, "pin": &c.PIN, "mcp-url": &c.mcpURL}, nil)
}

func (r *Routes) flags() *pflag.FlagSet {
	return fields(nil, map[string]*[]string{"direct": &r.Direct, "confirm": &r.Confirm, "blocked": &r.Blocked})
}

func (s *Server) flags() *pflag.FlagSet {
	return fields(map[string]*string{"url": &s.URL, "token": &s.Token, "transport": &s.Transport}, map[string]*[]string{"command": &s.Command, "env": &s.Env})
}

var pinPattern = regexp.MustCompile(`^(?:\d{4,12})?$`)

func (c *Control) checkControl() error {
	for name, field := range map[string]*string{"HA_URL": &c.HomeURL, "HA_TOKEN": &c.HomeToken, "HA_MCP_URL": &c.mcpURL, "VOICELOOP_PIN": &c.PIN} {
		*field = strings.TrimSpace(cmp.Or(os.Getenv(name), *field))
	}
	if c.mcpURL != "" {
		c.MCP = append(c.MCP, Server{Name: "home", URL: c.mcpURL, Token: c.HomeToken})
		if at, err := url.Parse(c.mcpURL); err == nil { // its calls are judged by the catalogue
			c.HomeURL = cmp.Or(c.HomeURL, at.Scheme+"://"+at.Host)
		}
	}
	var problems []error
	problem := func(wrong bool, format string, args ...any) {
		if wrong {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	c.Opening = cmp.Or(strings.ToLower(c.Opening), map[bool]string{true: Refuse, false: PIN}[c.PIN == ""])
	problem(!slices.Contains([]string{Refuse, Confirm, PIN}, c.Opening), "opening is %q; it must be refuse, confirm or pin", c.Opening)
	problem(!pinPattern.MatchString(c.PIN), "the PIN must be 4 to 12 digits")
	problem(c.Opening == PIN && c.PIN == "", "opening is pin, and there is none; set VOICELOOP_PIN, or pin under [home]")
	for _, glob := range slices.Concat(c.Routes.Direct, c.Routes.Confirm, c.Routes.Blocked) {
		_, err := path.Match(glob, "")
		problem(err != nil, "[routes] has %q, which is not a glob such as script.*", glob)
	}
	for _, server := range c.MCP {
		at, err := url.Parse(server.URL)
		problem((server.URL == "") == (len(server.Command) == 0), "[mcp.%s] needs either a command or a url", server.Name)
		problem(server.URL != "" && (err != nil || at.Host == "" || !strings.HasPrefix(at.Scheme, "http")), "the URL of the MCP server %s should start with http:// or https://", server.Name)
		problem(!slices.Contains([]string{"", "http", "sse"}, server.Transport), "the transport of [mcp.%s] must be http or sse", server.Name)
	}
	return errors.Join(problems...)
}
