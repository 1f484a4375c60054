package main

import (
	"errors"
	"fmt"
	"strings"

	mango "github.com/muesli/mango-cobra"
	"github.com/muesli/roff"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"voiceloop/internal/suggest"
	"voiceloop/models"
)

// addHelp gives root its hints, completions and man page.
func addHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Global Flags:\n{{.InheritedFlags.FlagUsages | trimTrailingWhitespaces}}",
		"It also takes the flags in voiceloop --help, such as --voice, --dir and --json.", 1))
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		unknown, ok := errors.AsType[*pflag.NotExistError](err)
		if !ok {
			return err
		}
		var names []string
		c.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		return fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
	})
	voices, _ := models.Voices()
	for flag, choices := range map[string][]string{"voice": voices, "stt-model": models.WhisperSizes()} {
		cobra.CheckErr(root.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveDefault)))
	}
	root.AddCommand(&cobra.Command{Use: "man", Short: "Print the man page", Hidden: true, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
		page, err := mango.NewManPage(1, root)
		if err != nil {
			return err
		}
		page.WithSection("Environment", "Each flag can be set as VOICELOOP_NAME, or in settings.toml. "+
			"OLLAMA_HOST, HF_ENDPOINT, HA_URL and HA_TOKEN mean what they mean elsewhere.")
		page.WithSection("Files", "Settings, SOUL.md and MEMORY.md are in ~/.config/voiceloop, and models in ~/.cache/voiceloop. "+
			"On a Mac they are under ~/Library/Application Support and ~/Library/Caches.")
		page.WithSection("See also", "The manual, in share/doc/voiceloop under the prefix that holds this page.")
		_, err = fmt.Println(strings.ReplaceAll(page.Build(roff.NewDocument()), "`", "")) // which mark a flag's value
		return err
	}})
}
