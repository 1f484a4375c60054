package llm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/api"

	"voiceloop/internal/suggest"
	"voiceloop/models"
)

// Starter is the name in Ollama of the small model that stands in for Gemma.
const Starter = "voiceloop-starter"

// The default models, and their sizes.
const smallGemma, largeGemma = "gemma4:e2b", "gemma4:e4b"

var gemmaSizes = map[string]string{smallGemma: "7.2 GB", largeGemma: "9.6 GB"}

var cloudName = regexp.MustCompile(`(?i):(?:.*-)?cloud$`)

func errCloud(name string) error {
	return fmt.Errorf("the model %q would run in a cloud, and no word may leave the house; choose a local one with --model", name)
}

// Choice is how a model is picked and fetched.
type Choice struct {
	// Name is the user's choice, if any.
	Name  string
	Store *models.Store
	// Agree asks before a download that the user did not name.
	Agree func(question string) bool
}

// Gemma returns the default model for this machine.
func Gemma() string {
	if roomy() {
		return largeGemma
	}
	return smallGemma
}

// Installed lists the models on the server.
func (s *Server) Installed(ctx context.Context) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	list, err := s.client.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the models of Ollama at %s: %w", s.URL.Host, err)
	}
	for _, model := range list.Models {
		names = append(names, shortName(model.Name))
	}
	return names, nil
}

func shortName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ":latest") }

// Best returns the installed model that would be used for name, which may be empty, or "" if there is none.
func Best(name string, installed []string) string {
	wanted := []string{shortName(name)}
	if name == "" {
		wanted = []string{Gemma(), smallGemma, largeGemma, "gemma4"}
		wanted = append(wanted, slices.DeleteFunc(slices.Clone(installed), func(name string) bool {
			return !strings.HasPrefix(name, "gemma4:") || cloudName.MatchString(name)
		})...)
		wanted = append(wanted, Starter)
	}
	for _, name := range wanted {
		if slices.Contains(installed, name) {
			return name
		}
	}
	return ""
}

// Choose returns the name of a model that is on the server. With no name given, that is Gemma or,
// once that has been declined or has failed to download, the starter.
func (s *Server) Choose(ctx context.Context, c Choice) (string, error) {
	if cloudName.MatchString(c.Name) {
		return "", errCloud(c.Name)
	}
	installed, err := s.Installed(ctx)
	if err != nil {
		return "", err
	}
	tried := filepath.Join(c.Store.Dir, "gemma-tried")
	_, untried := os.Stat(tried)
	switch best := Best(c.Name, installed); {
	case best != "" && (best != Starter || c.Name != "" || untried == nil):
		return best, nil
	case shortName(c.Name) == Starter:
		return Starter, s.importStarter(ctx, c.Store)
	case c.Name != "":
		if err := s.pull(ctx, c.Name, c.Store); err != nil {
			return "", fmt.Errorf("the model %q is not installed and cannot be pulled (%w)%s", c.Name, err, suggest.Hint(c.Name, installed))
		}
		return c.Name, nil
	}
	if name := Gemma(); untried != nil && c.Agree(fmt.Sprintf("Download the language model %s (%s)?", name, gemmaSizes[name])) {
		err := s.pull(ctx, name, c.Store)
		if err == nil || ctx.Err() != nil {
			return name, err
		}
		fmt.Fprintf(c.Store.Progress, "Cannot pull %s: %v\n", name, err)
	}
	if !slices.Contains(installed, Starter) {
		if err := s.importStarter(ctx, c.Store); err != nil {
			return "", err
		}
	}
	return Starter, os.WriteFile(tried, nil, 0o644)
}

func (s *Server) pull(ctx context.Context, name string, store *models.Store) error {
	const stallLimit = time.Minute // Ollama reports many times a second while it works
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallLimit, func() { cancel(errors.New("the download stalled")) })
	defer stalled.Stop()
	var layer, status string
	bar := store.Bar(name, 0)
	defer func() { _ = bar.Close() }() // a bar fails only if the terminal does
	err := s.client.Pull(ctx, &api.PullRequest{Model: name}, func(p api.ProgressResponse) error {
		if stalled.Reset(stallLimit); strings.HasPrefix(p.Status, "verifying") {
			stalled.Stop()
		}
		if status = p.Status; p.Digest != layer {
			_ = bar.Close()
			layer, bar = p.Digest, store.Bar(name, p.Total)
		}
		_ = bar.Set64(p.Completed)
		return nil
	})
	if err == nil && status != "success" {
		return errors.Join(errors.New("the download broke off"), context.Cause(ctx))
	}
	return err
}

const chatML = "{{- range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"

func (s *Server) importStarter(ctx context.Context, store *models.Store) error {
	paths, err := store.GetAll(ctx, models.Starter...)
	if err != nil {
		return err
	}
	fmt.Fprintln(store.Progress, "Importing the starter model into Ollama")
	ctx, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	request := &api.CreateRequest{Model: Starter, Quantize: "q8_0", Template: chatML, Files: map[string]string{},
		Parameters: map[string]any{"stop": []string{"<|im_start|>", "<|im_end|>"}}}
	for i, f := range models.Starter {
		file, err := os.Open(paths[i])
		if err != nil {
			return err
		}
		request.Files[f.Path] = "sha256:" + f.SHA256
		err = s.client.CreateBlob(ctx, request.Files[f.Path], file)
		_ = file.Close() // the request may have closed it
		if err != nil {
			return fmt.Errorf("cannot give %s to Ollama: %w", paths[i], err)
		}
	}
	if err := s.client.Create(ctx, request, func(api.ProgressResponse) error { return nil }); err != nil {
		return fmt.Errorf("cannot import the starter model: %w", err)
	}
	return ctx.Err()
}
