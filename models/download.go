package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
)

// ErrDownload marks a file that could not be fetched.
var ErrDownload = errors.New("cannot download")

const (
	stallLimit = 30 * time.Second // with no bytes arriving
	attempts   = 3
)

func (s *Store) url(f File) string {
	if f.Host != "" {
		return strings.Join([]string{f.Host, f.Repo, f.Revision, f.Path}, "/")
	}
	return strings.Join([]string{strings.TrimRight(s.Hub, "/"), f.Repo, "resolve", f.Revision, f.Path}, "/")
}

// download completes part, and removes it if it turns out not to be f.
func (s *Store) download(ctx context.Context, f File, part string) (err error) {
	for range attempts {
		var again bool
		if again, err = s.resume(ctx, f, part); err == nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		} else if _, local := errors.AsType[*fs.PathError](err); local {
			return err
		} else if !again {
			break
		}
	}
	return fmt.Errorf("%w %s: %w; with a copy at hand, run voiceloop setup --from FOLDER", ErrDownload, s.url(f), err)
}

// resume makes one request for the rest of part. again says that another might get further.
func (s *Store) resume(ctx context.Context, f File, part string) (again bool, err error) {
	file, err := os.OpenFile(part, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return false, err
	}
	defer file.Close()
	have, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallLimit, func() { cancel(errors.New("the server stopped sending")) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url(f), nil)
	if err != nil {
		return false, err
	}
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false, errors.Unwrap(err) // without the address again
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		have, err = 0, file.Truncate(0)
	case http.StatusPartialContent:
	case http.StatusRequestedRangeNotSatisfiable:
		return true, cmp.Or(file.Truncate(0), errors.New(response.Status))
	default:
		return response.StatusCode >= http.StatusInternalServerError, errors.New(response.Status)
	}
	if err != nil {
		return false, err
	}
	bar := s.Bar(f.Repo+"/"+f.Path, have+response.ContentLength)
	defer bar.Close()
	_ = bar.Add64(have) // fails only if the terminal does
	count, err := io.Copy(io.MultiWriter(file, watchdog{stalled, bar}), response.Body)
	if err != nil {
		return count > 0, cmp.Or(context.Cause(ctx), err)
	}
	sum, err := checksum(part)
	if want := cmp.Or(f.SHA256, statedSum(response), sum); err == nil && sum != want {
		return have > 0, cmp.Or(os.Remove(part), errors.New("it has the wrong checksum"))
	}
	return false, err
}

// statedSum is the SHA-256 that the hub gives for a large file, before it redirects to the bytes.
func statedSum(response *http.Response) string {
	for ; response != nil; response = response.Request.Response {
		if tag := strings.Trim(response.Header.Get("X-Linked-Etag"), `"`); len(tag) == 64 {
			return tag
		}
	}
	return ""
}

// watchdog puts off its timer, and moves its bar, for as long as bytes arrive.
type watchdog struct {
	timer *time.Timer
	bar   *progressbar.ProgressBar
}

func (w watchdog) Write(data []byte) (int, error) {
	w.timer.Reset(stallLimit)
	_ = w.bar.Add(len(data)) // fails only if the terminal does
	return len(data), nil
}

// Bar shows the progress of a download of size bytes. Small files come and go unmentioned.
func (s *Store) Bar(name string, size int64) *progressbar.ProgressBar {
	const small = 1 << 20
	if size > small {
		fmt.Fprintf(s.Progress, "Downloading %s (%d MB)\n", name, size/1e6)
	}
	return progressbar.NewOptions64(max(size, 1), progressbar.OptionSetWriter(s.Progress), progressbar.OptionSetVisibility(s.Bars && size > small),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}
