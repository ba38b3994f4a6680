package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

// Failure is why a request is not a measurement.
type Failure string

// The failures, as a warning names them.
const (
	Truncated   Failure = "truncated stream"
	StreamError Failure = "error inside a 200"
	Stalled     Failure = "stall"
	Short       Failure = "short output"
	NoUsage     Failure = "reply without usage"
	Busy        Failure = "429 or 503"
	Refused     Failure = "HTTP error"
	Unreachable Failure = "connection failure"
	Cancelled   Failure = "cancelled" // by the caller, and not by the server
)

// Request is a prompt, or the turns of a conversation that ends with the user's.
type Request struct {
	Turns  []string
	Output int
	// Schema, if set, is a JSON schema that the output must follow. The output then ends where the JSON does.
	Schema json.RawMessage
}

// Reply is a timed request. Only one without a Failure is a measurement.
type Reply struct {
	Sent, First, Last time.Time
	Input, Output     int
	Cached            *int // nil if the server does not say
	Gaps              []time.Duration
	Text              string
	Drafts            Drafts // only llama.cpp reports them with each reply

	Failure    Failure
	Detail     string
	Status     int
	RetryAfter time.Duration
}

// chunk is every dialect's streamed event.
type chunk struct {
	Choices []struct {
		Text  string `json:"text"`
		Delta struct {
			Content          string `json:"content"`
			Reasoning        string `json:"reasoning"`
			ReasoningContent string `json:"reasoning_content"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage   *openai.Usage `json:"usage"`
	Timings *struct {
		Predicted float64 `json:"predicted_n"`
		Drafted   float64 `json:"draft_n"`
		Accepted  float64 `json:"draft_n_accepted"`
	} `json:"timings"`
	Error  any    `json:"error"`
	Object string `json:"object"`
}

type stream interface {
	RecvRaw() ([]byte, error)
	Close() error
}

func (c *Client) open(ctx context.Context, r Request, x *exchange) (stream, error) {
	// The model is set as an extra field, since go-openai refuses some by their names.
	x.fields = map[string]any{"model": c.Name}
	switch {
	case r.Schema == nil:
		for _, field := range c.lengthFields {
			x.fields[field] = map[string]any{"ignore_eos": true, "min_tokens": r.Output}[field]
		}
	case !c.Chat && (c.Engine == "llama.cpp" || c.Engine == "sglang"):
		// Their completions have a field of their own, and llama.cpp's ignore response_format.
		x.fields["json_schema"] = map[string]any{"llama.cpp": r.Schema, "sglang": string(r.Schema)}[c.Engine]
	default:
		x.fields["response_format"] = map[string]any{
			"type": "json_schema", "json_schema": map[string]any{"name": "answer", "schema": r.Schema},
		}
	}
	var options *openai.StreamOptions
	if !c.noStreamOptions {
		options = &openai.StreamOptions{IncludeUsage: true}
	}
	ctx = context.WithValue(ctx, exchangeKey{}, x)
	if !c.Chat {
		return c.openai.CreateCompletionStream(ctx, openai.CompletionRequest{
			Prompt: strings.Join(r.Turns, " "), MaxTokens: r.Output, StreamOptions: options,
		})
	}
	var messages []openai.ChatCompletionMessage
	for i, turn := range r.Turns {
		role := []string{"user", "assistant"}[i%2]
		messages = append(messages, openai.ChatCompletionMessage{Role: role, Content: turn})
	}
	x.fields["max_tokens"] = r.Output
	request := openai.ChatCompletionRequest{Messages: messages, StreamOptions: options}
	return c.openai.CreateChatCompletionStream(ctx, request)
}

var errStalled = errors.New("stalled")

// Send times one request.
func (c *Client) Send(parent context.Context, r Request) Reply {
	c.tally.inFlight.Add(1)
	defer c.tally.inFlight.Add(-1)
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.Stall, func() { cancel(errStalled) })
	defer watchdog.Stop()

	reply := Reply{Sent: time.Now()}
	x := &exchange{}
	var finish string
	s, err := c.open(ctx, r, x)
	if err == nil {
		finish, err = reply.read(s, func() { watchdog.Reset(c.Stall) })
		_ = s.Close() // all that matters has been read
	}
	fail := func(failure Failure, format string, args ...any) {
		reply.Failure, reply.Detail = failure, c.Quote(fmt.Sprintf(format, args...))
	}
	reply.Status = x.status
	switch {
	case err != nil && parent.Err() != nil:
		fail(Cancelled, "")
	case err != nil && errors.Is(context.Cause(ctx), errStalled):
		fail(Stalled, "no token for %v", c.Stall)
	case x.status == 0:
		fail(Unreachable, "%v", err)
	case x.status == http.StatusTooManyRequests || x.status == http.StatusServiceUnavailable:
		fail(Busy, "%d %s", x.status, x.errorBody)
		reply.RetryAfter = retryAfter(x.retryAfter)
	case x.status != http.StatusOK:
		fail(Refused, "%d %s %s", x.status, http.StatusText(x.status), x.errorBody)
	case reply.Failure != "":
		fail(reply.Failure, "%s", reply.Detail)
	case err != nil:
		fail(Truncated, "%v", err)
	case finish == "":
		fail(Truncated, "it ended without a finish_reason %s", x.errorBody)
	case finish == "error" || finish == "abort":
		fail(StreamError, "its finish_reason is %s", finish)
	case reply.Output == 0 && !reply.First.IsZero():
		fail(NoUsage, "tokens cannot be counted from chunks")
	case reply.First.IsZero() || reply.Output < r.Output && (c.ForcesLength && r.Schema == nil || finish == "length"):
		fail(Short, "%d of %d tokens", reply.Output, r.Output)
	default:
		c.tally.addDrafts(reply.Drafts)
	}
	return reply
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 86400) * float64(time.Second))
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}

// maxChunks ends a stream from a server that does not stop.
const maxChunks = 1 << 18

func (r *Reply) read(s stream, alive func()) (finish string, err error) {
	var text strings.Builder
	for range maxChunks {
		raw, err := s.RecvRaw()
		if errors.Is(err, io.EOF) {
			r.Text = text.String()
			return finish, nil
		}
		if err != nil {
			return finish, err
		}
		piece, reason := r.readEvent(raw, time.Now())
		finish = cmp.Or(finish, reason)
		if r.Failure != "" {
			return finish, nil
		}
		if piece != "" {
			alive()
		}
		if text.Len() < maxEventBytes {
			text.WriteString(piece)
		}
	}
	return finish, errors.New("the stream does not end")
}

// readEvent reads one event.
func (r *Reply) readEvent(raw []byte, now time.Time) (piece, finish string) {
	var c chunk
	if err := json.Unmarshal(raw, &c); err != nil || c.Error != nil || c.Object == "error" {
		r.Failure, r.Detail = StreamError, strings.Replace(string(raw), `"":0,`, "", 1)
		return "", ""
	}
	// Ollama puts zeros on every chunk before the real count.
	if u := c.Usage; u != nil && u.CompletionTokens > 0 {
		r.Input, r.Output = u.PromptTokens, u.CompletionTokens
		if u.PromptTokensDetails != nil {
			r.Cached = &u.PromptTokensDetails.CachedTokens
		}
	}
	if t := c.Timings; t != nil {
		// The first token comes from the prompt, and each step gives one besides those that it accepts.
		r.Drafts = Drafts{Steps: max(t.Predicted-1-t.Accepted, 0), Drafted: t.Drafted, Accepted: t.Accepted}
	}
	if len(c.Choices) == 0 {
		return "", ""
	}
	choice := c.Choices[0]
	piece = choice.Text + choice.Delta.Content + choice.Delta.Reasoning + choice.Delta.ReasoningContent
	if piece != "" {
		if r.First.IsZero() {
			r.First = now
		} else {
			r.Gaps = append(r.Gaps, now.Sub(r.Last))
		}
		r.Last = now
	} else if choice.FinishReason != "" && !r.First.IsZero() {
		r.Last = now // tokens past an ignored end of sequence have no text
	}
	return piece, choice.FinishReason
}

// TTFT is from the sending to the first token.
func (r *Reply) TTFT() time.Duration { return r.First.Sub(r.Sent) }

// TPOT is zero for a one-token output.
func (r *Reply) TPOT() time.Duration { return r.Last.Sub(r.First) / time.Duration(max(1, r.Output-1)) }
