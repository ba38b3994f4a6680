package ingest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/units"
)

var (
	inferencePath = regexp.MustCompile(
		`(?i)completions?\b|generate|/(responses|messages|chat|invocations|invoke|converse|infer)\b`)
	otherPath = regexp.MustCompile(`(?i)/(embed(dings?)?|rerank|score|moderations|(de)?tokenize|count_tokens|images|` +
		`audio|files|batches|log(in|out)|sign[-_]?(in|up)|o?auth2?|token|key|healthz?|metrics)(/|\s|$)`)
	otherModel  = regexp.MustCompile(`(?i)embed|rerank`)
	otherMethod = regexp.MustCompile(`^(?i)(GET|HEAD|PUT|PATCH|DELETE|OPTIONS)\b`)
	otherCall   = regexp.MustCompile(
		`(?i)embed|rerank|moderation|image|speech|transcription|file|batch|mcp|vector_store`)
)

// gatewayColumns names the columns in which a gateway's log says what each call was.
type gatewayColumns struct{ method, path, callType, cacheHit []string }

var (
	httpGateway = &gatewayColumns{ // its log need not have token counts
		method: []string{"method", "request_method", "request"},
		path:   []string{"path", "x-envoy-origin-path", "uri", "request_uri", "request"},
	}
	liteLLMGateway = &gatewayColumns{callType: []string{"call_type"}, cacheHit: []string{"cache_hit"}}
	// An application's own log has no fixed names, and a row of it that has token counts is a call to a model.
	applicationCalls = &gatewayColumns{
		method: []string{"method", "http_method"}, path: []string{"path", "endpoint", "route", "url"},
		callType: modelColumns,
	}
	applicationTokens = &gatewayColumns{callType: modelColumns}
)

// inferenceFilter picks the rows of a gateway's log that make a model write text.
type inferenceFilter struct {
	*fileScan
	method, path, callType, cacheHit int // -1 if the log lacks the column, or the user chose a value of it

	isGateway bool // or else an application's method need not be HTTP's, and its kinds of call are models

	notPosts, otherCalls, cacheHits int
	knownPaths, unknownPaths        int
}

func newInferenceFilter(f *fileScan, names *gatewayColumns) *inferenceFilter {
	column := func(names []string) int {
		if i := f.rows.Column(names...); !f.filter.fixes(i) {
			return i
		}
		return -1
	}
	return &inferenceFilter{
		fileScan: f, method: f.rows.Column(names.method...), isGateway: names == httpGateway || names == liteLLMGateway,
		path: column(names.path), callType: column(names.callType), cacheHit: column(names.cacheHit),
	}
}

func (f *inferenceFilter) keeps() bool {
	method := f.rows.Cell(f.method)
	path, _, _ := bytes.Cut(f.rows.Cell(f.path), []byte("?"))
	isInference := inferencePath.Match(path)
	isOther := otherPath.Match(path) && (!isInference || bytes.Contains(path, []byte("count_tokens")))
	isNoPost := otherMethod.Match(method) && !f.filter.fixes(f.method)
	isOtherCall := otherModel.Match(f.rows.Cell(f.callType))
	if f.isGateway {
		isNoPost = len(method) > 0 && !bytes.HasPrefix(bytes.ToUpper(method), []byte("POST"))
		isOtherCall = otherCall.Match(f.rows.Cell(f.callType))
	}
	switch {
	case isNoPost:
		f.notPosts++
	case isOther || isOtherCall:
		f.otherCalls++
	case slices.Contains([]string{"true", "t", "1"}, strings.ToLower(string(f.rows.Cell(f.cacheHit)))):
		f.cacheHits++
	default:
		if isInference {
			f.knownPaths++
		} else if len(path) > 0 {
			f.unknownPaths++
		}
		return true
	}
	return false
}

func (f *inferenceFilter) report() {
	name := f.rows.file.Name
	leftOut := func(count int, why string) {
		if count > 0 {
			f.log.hasOtherCalls = true
			f.warn(diag.RowsLeftOut, "Left out, since %s: %s of %s.", why, units.Plural(count, "request"), name)
		}
	}
	leftOut(f.notPosts, "they are not POSTs")
	leftOut(f.otherCalls, "they generate no text, as embeddings and logins do not")
	leftOut(f.cacheHits, "the gateway's cache answered them")
	if f.knownPaths > 0 && f.unknownPaths > 0 {
		f.warn(diag.UnusualPaths, "Counted, although their path is not a usual one for generation: %s of %s. "+
			`Choose with where = "path=PATH"%s.`, units.Plural(f.unknownPaths, "request"), name, flag("--where"))
	}
}
