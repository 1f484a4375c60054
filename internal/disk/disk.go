// Package disk says what to do about a failed write.
package disk

import (
	"errors"
	"io/fs"
	"syscall"
)

type advised struct {
	error
	cure string
}

func (a advised) Error() string { return a.error.Error() + "; " + a.cure }
func (a advised) Unwrap() error { return a.error }

// Advise adds the cure to an error that a full disk or a closed folder has caused, and returns any other as it is.
func Advise(err error) error {
	switch _, already := errors.AsType[advised](err); {
	case already:
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return advised{err, "free some space on that disk, and try again"}
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return advised{err, "let this user write to that folder, and try again"}
	}
	return err
}
