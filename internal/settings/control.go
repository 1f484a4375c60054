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

	"voiceloop/internal/chat"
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
	// Levels has the globs that take each level.
	Levels [chat.Owner + 1][]string
	// MicCap is the highest level at this machine's microphone, and TextLevel that of --text.
	MicCap, TextLevel chat.Level
	NameConfidence    float64
	ReasoningModel    string
	// GatewayURL is OpenClaw's.
	GatewayURL, GatewayToken string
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
	c.MicCap, c.TextLevel = chat.Owner, chat.Owner
	f.Var(&c.MicCap, "mic-cap", "the highest level that anyone has at this microphone")
	f.Var(&c.TextLevel, "text-level", "the level of a turn that is typed with --text")
	f.Float64Var(&c.NameConfidence, "name-confidence", 0.7, "the `confidence` from which a speaker's name is used")
	f.StringVar(&c.ReasoningModel, "reasoning-model", "", "a larger Ollama `model` to hand hard questions to")
	f.StringVar(&c.GatewayURL, "openclaw", "", "the `URL` of an OpenClaw gateway; words may then leave this machine")
	f.StringVar(&c.Opening, "opening", "", "what unlocking a door takes: refuse, confirm or pin (default pin if one is set, else refuse)")
}

// homeFlags lets [home] hold the secrets, which are never flags.
func (c *Control) homeFlags() *pflag.FlagSet {
	return fields(map[string]*string{"url": &c.HomeURL, "token": &c.HomeToken, "pin": &c.PIN, "mcp-url": &c.mcpURL}, nil)
}

func (c *Control) levelFlags() *pflag.FlagSet {
	lists := map[string]*[]string{}
	for level, name := range chat.Levels {
		lists[name] = &c.Levels[level]
	}
	return fields(nil, lists)
}

func (r *Routes) flags() *pflag.FlagSet {
	return fields(nil, map[string]*[]string{"direct": &r.Direct, "confirm": &r.Confirm, "blocked": &r.Blocked})
}

func (s *Server) flags() *pflag.FlagSet {
	return fields(map[string]*string{"url": &s.URL, "token": &s.Token, "transport": &s.Transport}, map[string]*[]string{"command": &s.Command, "env": &s.Env})
}

var pinPattern = regexp.MustCompile(`^(?:\d{4,12})?$`)

func (c *Control) checkControl() error {
	for name, field := range map[string]*string{"HA_URL": &c.HomeURL, "HA_TOKEN": &c.HomeToken, "HA_MCP_URL": &c.mcpURL, "VOICELOOP_PIN": &c.PIN,
		"OPENCLAW_GATEWAY_TOKEN": &c.GatewayToken} {
		*field = strings.TrimSpace(cmp.Or(os.Getenv(name), *field))
	}
	if c.mcpURL != "" {
		c.MCP = append(c.MCP, Server{Name: "home", URL: c.mcpURL, Token: c.HomeToken})
		if at, err := url.Parse(c.mcpURL); err == nil { // its calls are judged by the catalogue
			c.HomeURL = cmp.Or(c.HomeURL, at.Scheme+"://"+at.Host)
		}
	}
	problems := []error{within("name-confidence", c.NameConfidence, 0.5, 1)}
	problem := func(wrong bool, format string, args ...any) {
		if wrong {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	c.Opening = cmp.Or(strings.ToLower(c.Opening), map[bool]string{true: Refuse, false: PIN}[c.PIN == ""])
	problem(!slices.Contains([]string{Refuse, Confirm, PIN}, c.Opening), "opening is %q; it must be refuse, confirm or pin", c.Opening)
	problem(!pinPattern.MatchString(c.PIN), "the PIN must be 4 to 12 digits")
	problem(c.Opening == PIN && c.PIN == "", "opening is pin, and there is none; set VOICELOOP_PIN, or pin under [home]")
	for _, glob := range slices.Concat(c.Routes.Direct, c.Routes.Confirm, c.Routes.Blocked, slices.Concat(c.Levels[:]...)) {
		_, err := path.Match(glob, "")
		problem(err != nil, "%q, in [routes] or [levels], is not a glob such as script.*", glob)
	}
	for _, server := range c.MCP {
		at, err := url.Parse(server.URL)
		problem((server.URL == "") == (len(server.Command) == 0), "[mcp.%s] needs either a command or a url", server.Name)
		problem(server.URL != "" && (err != nil || at.Host == "" || !strings.HasPrefix(at.Scheme, "http")), "the URL of the MCP server %s should start with http:// or https://", server.Name)
		problem(!slices.Contains([]string{"", "http", "sse"}, server.Transport), "the transport of [mcp.%s] must be http or sse", server.Name)
	}
	return errors.Join(problems...)
}
