package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"voiceloop/internal/chat"
	"voiceloop/internal/disk"
)

// largestAudit, 8 MiB, is the size at which the audit log is set aside for a new one.
const largestAudit = 8 << 20

// record writes an outcome's deeds to the audit log. It holds nothing that was said.
func (b *Box) record(device, source string, who chat.Who, outcome chat.Outcome) chat.Outcome {
	var lines bytes.Buffer
	for _, deed := range outcome.Deeds {
		_ = json.NewEncoder(&lines).Encode(struct { // plain data
			Time    time.Time `json:"time"`
			Device  string    `json:"device"`
			Source  string    `json:"source"`
			Speaker string    `json:"speaker,omitempty"`
			chat.Deed
		}{time.Now(), device, source, who.Name, deed})
	}
	if err := b.append(lines.Bytes()); err != nil {
		outcome.Err = errors.Join(outcome.Err, fmt.Errorf("the audit log was not written: %w", disk.Advise(err)))
	}
	return outcome
}

// append adds all of lines or none.
func (b *Box) append(lines []byte) error {
	b.auditing.Lock()
	defer b.auditing.Unlock()
	if info, err := os.Stat(b.Audit); err == nil && info.Size() > largestAudit {
		_ = os.Rename(b.Audit, b.Audit+".1") // or else it goes on growing
	}
	_ = os.MkdirAll(filepath.Dir(b.Audit), 0o700) // opening the file tells of a failure
	file, err := os.OpenFile(b.Audit, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	n, err := file.Write(lines)
	if end, seekErr := file.Seek(0, io.SeekEnd); err != nil && seekErr == nil {
		_ = file.Truncate(end - int64(n)) // half a line would spoil the next
	}
	return errors.Join(err, file.Close())
}
