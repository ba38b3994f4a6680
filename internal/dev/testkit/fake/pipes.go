package fake

import (
	"context"
	"net"
	"net/http"
	"testing"
	"time"
)

// OverPipes serves a handler until the test ends, and returns what dials it. It uses no socket, so inside a synctest
// bubble the server runs on the bubble's clock, which the machine's load does not touch.
func OverPipes(t *testing.T, handler http.Handler) func(context.Context, string, string) (net.Conn, error) {
	listener := pipeListener{pipes: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends with the error that it was closed
	t.Cleanup(func() {
		_ = server.Close()
		time.Sleep(time.Second) // for the last handlers
	})
	return func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		select {
		case listener.pipes <- theirs:
			return ours, nil
		case <-listener.closed:
			return nil, net.ErrClosed
		}
	}
}

type pipeListener struct {
	pipes  chan net.Conn
	closed chan struct{}
}

func (l pipeListener) Accept() (net.Conn, error) {
	select {
	case pipe := <-l.pipes:
		return pipe, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l pipeListener) Close() error {
	close(l.closed)
	return nil
}

func (pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
