package kernel

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/quench-mrf/quench/kernel/wire"
)

const (
	batchTime = 40 * time.Millisecond
	maxBatch  = 1 << 16

	// Jupyter's server discards a cell's output beyond 3 MB or 3,000 messages in 3 s. A cell is slowed to stay under
	// both, so that none is lost: 1.4 MB at once, and then 0.5 MB a second.
	timePerByte = 2 * time.Microsecond
	burst       = 2800 * time.Millisecond
	messageCost = 1000 // in bytes
)

// output publishes cells' outputs in order, with text in batches.
type output struct {
	publish func(kind string, parent *wire.Message, content wire.Object)

	mu        sync.Mutex
	parent    *wire.Message
	stream    string
	text      []byte
	scheduled bool
	paidUntil time.Time // when a reader at the steady rate would have caught up
}

func (o *output) write(parent *wire.Message, stream, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if parent != o.parent || stream != o.stream {
		o.send(len(o.text))
		o.parent, o.stream = parent, stream
	}
	o.text = append(o.text, text...)
	o.charge(len(text) + strings.Count(text, "\n")) // JSON spends two bytes on a line break
	if len(o.text) >= maxBatch {
		o.send(wholeRunes(o.text))
	} else if !o.scheduled {
		o.scheduled = true
		time.AfterFunc(batchTime, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.scheduled = false
			o.send(wholeRunes(o.text))
		})
	}
}

// wholeRunes returns the length of text without a last character that is still being written.
func wholeRunes(text []byte) int {
	for n := len(text) - 1; n >= max(len(text)-utf8.UTFMax, 0); n-- {
		if utf8.RuneStart(text[n]) && !utf8.FullRune(text[n:]) {
			return n
		}
	}
	return len(text)
}

// send publishes the first n bytes of the batch. The caller holds the lock.
func (o *output) send(n int) {
	if n > 0 {
		o.charge(messageCost)
		o.publish("stream", o.parent, wire.Object{"name": o.stream, "text": string(o.text[:n])})
		o.text = append(o.text[:0], o.text[n:]...)
	}
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.send(len(o.text))
}

func (o *output) emit(kind string, parent *wire.Message, content wire.Object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.send(len(o.text))
	o.charge(messageCost)
	o.publish(kind, parent, content)
}

func (o *output) charge(bytes int) {
	if now := time.Now(); o.paidUntil.Before(now) {
		o.paidUntil = now
	}
	o.paidUntil = o.paidUntil.Add(time.Duration(bytes) * timePerByte)
}

// debt says how long a writer must now wait.
func (o *output) debt() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	return max(time.Until(o.paidUntil), 0) - burst
}

// forgive gives a new cell its full burst, as the server does.
func (o *output) forgive() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.paidUntil = time.Time{}
}
