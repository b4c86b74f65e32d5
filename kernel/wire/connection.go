package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strconv"
)

// Connection is the file with which Jupyter tells a kernel where to listen.
type Connection struct {
	Transport       string `json:"transport"`
	IP              string `json:"ip"`
	Shell           int    `json:"shell_port"`
	Control         int    `json:"control_port"`
	IOPub           int    `json:"iopub_port"`
	Stdin           int    `json:"stdin_port"`
	Heartbeat       int    `json:"hb_port"`
	Key             string `json:"key"`
	SignatureScheme string `json:"signature_scheme"`
}

// ReadConnection reads a connection file.
func ReadConnection(path string) (Connection, error) {
	var c Connection
	text, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(text, &c); err != nil {
		return c, fmt.Errorf("%s is not a Jupyter connection file: %w", path, err)
	}
	if min(c.Shell, c.Control, c.IOPub, c.Stdin, c.Heartbeat) <= 0 {
		return c, fmt.Errorf("%s lacks one of shell_port, control_port, iopub_port, stdin_port and hb_port", path)
	}
	if c.Transport != "" && c.Transport != "tcp" && c.Transport != "ipc" {
		return c, fmt.Errorf("%s: the transport %q is neither tcp nor ipc", path, c.Transport)
	}
	return c, nil
}

// Endpoint returns the ZeroMQ address of one of the ports.
func (c Connection) Endpoint(port int) string {
	if c.Transport == "ipc" {
		return fmt.Sprintf("ipc://%s-%d", c.IP, port)
	}
	return "tcp://" + net.JoinHostPort(cmp.Or(c.IP, "127.0.0.1"), strconv.Itoa(port))
}
