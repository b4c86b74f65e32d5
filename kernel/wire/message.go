// Package wire holds what both ends of a Jupyter connection share: the connection file, and signed messages as
// "Messaging in Jupyter" defines them.
package wire

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Version is the version of the protocol.
const Version = "5.3"

const (
	delimiter = "<IDS|MSG>"
	// remembered is how many signatures each of two generations keeps to recognise a replay.
	remembered = 1 << 16
)

// Object is a JSON object that is being built.
type Object = map[string]any

// Header identifies a message.
type Header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// Message is a message that has arrived.
type Message struct {
	Route   [][]byte // the identities that lead back to the sender
	Header  Header
	Parent  Header
	Content json.RawMessage

	rawHeader []byte // a reply repeats it whole, with any keys that Header lacks
}

// Session signs and checks messages. It is safe for concurrent use.
type Session struct {
	id   string
	key  []byte
	hash func() hash.Hash
	sent atomic.Int64

	mu            sync.Mutex
	recent, older map[string]bool
}

// NewSession returns a session with the connection's key. As in Jupyter, an empty key turns signing off.
func NewSession(c Connection) (*Session, error) {
	s := &Session{id: rand.Text(), key: []byte(c.Key), recent: map[string]bool{}}
	switch c.SignatureScheme {
	case "", "hmac-sha256":
		s.hash = sha256.New
	case "hmac-sha512":
		s.hash = sha512.New
	default:
		return nil, fmt.Errorf("the signature scheme %q is neither hmac-sha256 nor hmac-sha512", c.SignatureScheme)
	}
	return s, nil
}

func (s *Session) sign(parts [][]byte) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(s.hash, s.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// Encode returns the frames of a new message, and its id. The parent may be nil. The content must be fit for JSON.
func (s *Session) Encode(route [][]byte, kind string, parent *Message, content Object) (frames [][]byte, id string) {
	id = s.id + "_" + strconv.FormatInt(s.sent.Add(1), 10)
	date := time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")
	header, _ := json.Marshal(Header{ID: id, Type: kind, Session: s.id, Username: "quench", Date: date, Version: Version})
	body, _ := json.Marshal(content)
	parts := [][]byte{header, []byte("{}"), []byte("{}"), body}
	if parent != nil {
		parts[1] = parent.rawHeader
	}
	return slices.Concat(route, [][]byte{[]byte(delimiter), s.sign(parts)}, parts), id
}

// Decode reads a message. It refuses one that is malformed, wrongly signed, or seen before.
func (s *Session) Decode(frames [][]byte) (*Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+6 {
		return nil, errors.New("it is not a Jupyter message")
	}
	signature, parts := frames[at+1], frames[at+2:at+6]
	if len(s.key) > 0 {
		if !hmac.Equal(signature, s.sign(parts)) {
			return nil, errors.New("its signature is wrong")
		}
		if s.seen(string(signature)) {
			return nil, errors.New("it is a replay")
		}
	}
	m := &Message{Route: frames[:at:at], Content: parts[3], rawHeader: parts[0]}
	if err := errors.Join(json.Unmarshal(parts[0], &m.Header), json.Unmarshal(parts[1], &m.Parent)); err != nil {
		return nil, fmt.Errorf("its header is malformed: %w", err)
	}
	return m, nil
}

func (s *Session) seen(signature string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent[signature] || s.older[signature] {
		return true
	}
	if len(s.recent) == remembered {
		s.older, s.recent = s.recent, map[string]bool{}
	}
	s.recent[signature] = true
	return false
}
