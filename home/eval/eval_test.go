package main

import (
	"strings"
	"testing"
)

func TestBothFormatsTellRightFromWrong(t *testing.T) {
	for dir, want := range map[string]string{"testdata/flat": "right=4 wrong=3 unhandled=1\n", "testdata/HassTurnOff": "right=1 wrong=2 unhandled=1\n"} {
		var out strings.Builder
		if err := run(dir, &out); err != nil || !strings.HasSuffix(out.String(), want) {
			t.Errorf("%s: %v\n%s", dir, err, &out)
		}
	}
	if err := run(t.TempDir(), nil); err == nil {
		t.Error("an empty folder was scored")
	}
}
