package kernel

import (
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// subscriberWait is how long after the first message the kernel stops waiting for a listener.
const subscriberWait = 5 * time.Second

// publisher is the iopub socket. ZeroMQ drops what nobody subscribes to, and a client's sockets connect in any order,
// so it holds the first messages back until someone listens.
type publisher struct {
	zmq4.Socket

	mu   sync.Mutex
	open bool
	held []zmq4.Msg
}

func (p *publisher) publish(m zmq4.Msg) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open {
		_ = p.Send(m) // only queues
		return
	}
	if p.held = append(p.held, m); len(p.held) == 1 {
		go p.release()
	}
}

func (p *publisher) release() {
	subscriptions, _ := p.Socket.(zmq4.Topics)
	for deadline := time.Now().Add(subscriberWait); len(subscriptions.Topics()) == 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.held {
		_ = p.Send(m)
	}
	p.open, p.held = true, nil
}
