//go:build !unix

package serve

import (
	"errors"
	"os"
)

// On Windows a mapped file cannot grow, so the client sends its arrays down the pipe.
func mapRegion(*os.File, region) ([]byte, error) { return nil, errors.ErrUnsupported }
