package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/net/websocket"
)

type object = map[string]any

// bidi is a connection that speaks WebDriver BiDi.
type bidi struct {
	conn   *websocket.Conn
	lastID atomic.Int64
	// waiting has a channel for the answer to each call, by its ID.
	waiting sync.Map
	closed  chan struct{}
}

type bidiMessage struct {
	ID             int64
	Type           string
	Error, Message string
	Result, Params json.RawMessage
}

// dialBiDi passes the parameters of each event to a function, one at a time.
func dialBiDi(address, origin string, onEvent func(json.RawMessage)) (*bidi, error) {
	conn, err := websocket.Dial(address, "", origin)
	if err != nil {
		return nil, err
	}
	b := &bidi{conn: conn, closed: make(chan struct{})}
	go func() {
		defer close(b.closed)
		for {
			var m bidiMessage
			if websocket.JSON.Receive(conn, &m) != nil {
				return
			}
			if m.Type == "event" {
				onEvent(m.Params)
			} else if answer, found := b.waiting.Load(m.ID); found {
				answer.(chan bidiMessage) <- m
			}
		}
	}()
	return b, nil
}

// call decodes the answer into result, unless that is nil.
func (b *bidi) call(ctx context.Context, method string, params object, result any) error {
	id, answer := b.lastID.Add(1), make(chan bidiMessage, 1)
	b.waiting.Store(id, answer)
	defer b.waiting.Delete(id)
	if err := websocket.JSON.Send(b.conn, object{"id": id, "method": method, "params": params}); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, ctx.Err())
	case <-b.closed:
		return errors.New("the browser has closed its connection")
	case m := <-answer:
		if m.Type == "error" {
			return fmt.Errorf("%s: %s: %s", method, m.Error, m.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	}
}
