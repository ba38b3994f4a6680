package web

import (
	"fmt"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
)

var (
	// The page runs none of these.
	notRun = regexp.MustCompile(`/(calibrate|measure/.*|report/outdir|results/diff)/[^/]*$|` +
		`/(actual|starter|backtest|review\w*|export|fresh|measured|static|write|write_service|write_shutdown)\.go$`)
	// Errors of these reach the page. Those of a scenario's other keys stop the server before it starts.
	readsUploads = regexp.MustCompile(`/(traces|manifest|predict|input/(table|\w+file))/`)
	readsTOML    = regexp.MustCompile(`/tomlfile/|/manifest/comments\.go`)

	warns = regexp.MustCompile(`^([wW]arn|add$|note$|comment$|extend$|assume|differ|readAs)`)
	fails = regexp.MustCompile(`^([fF]ail|Errorf$)`)

	// ofTheCommandLine matches a flag, a command, or a key of a scenario.
	ofTheCommandLine = regexp.MustCompile(`(^|[ (])--[a-z][a-z-]*|surgeplan [a-z]+|\w+ = |\[\[?[a-z]+[].]|add a line|` +
		`\b[a-z]+(_[a-z]+)+|\b(slo|fleet|price|workload|engine|strategy|generate|forecast|cluster)\.[a-z]+`)

	// usersOwn are a part of the user's own engine, manifest, traffic file or model config.
	usersOwn = strings.Fields(`--shutdown-timeout --scheduling-policy --config
		optimization_target max_gpu_budget max_ongoing_requests target_ongoing_requests aggregation_function import_path
		prefill_min_endpoint decode_min_endpoint min_endpoint histogram_quantile llm_d_epp_inflight_tokens query_range
		hash_ids block_size cached_tokens duration_s mean_input_tokens mean_output_tokens gen_ai
		num_experts_per_tok first_k_dense_replace num_hidden_layers`)
	fileHeader = regexp.MustCompile(`timestamp,[a-z_,]+|\{"timestamp".*\}|surgeplan comment`)

	// The page has its own words for these codes, or leaves them out.
	saidOtherwise = strings.Fields(`Estimate RoughEstimate WorstHourUnused DefaultSLO OldVersion AdaptersFree
		ConstrainedFree`)
)

// TestNoMessageNamesAFlagOrAKey reads every message in the packages that the page is built from. Put what only a
// command line or a scenario file can do in a diag.Flag, diag.Advice or diag.Either.
func TestNoMessageNamesAFlagOrAKey(t *testing.T) {
	const sources = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	byFolder := map[string][]*ast.File{}
	files := token.NewFileSet()
	for path := range strings.Lines(string(testkit.Must(exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", sources).Output()))) {
		path = strings.TrimSpace(path)
		folder := filepath.Dir(path)
		byFolder[folder] = append(byFolder[folder], testkit.Must(goparser.ParseFile(files, path, nil, goparser.SkipObjectResolution)))
	}
	checked := 0
	for _, all := range byFolder {
		texts := constantsOf(all)
		for _, file := range all {
			path := filepath.ToSlash(strings.TrimPrefix(files.File(file.Pos()).Name(), testkit.Root()))
			for node := range ast.Preorder(file) {
				call, isCall := node.(*ast.CallExpr)
				if !isCall || !reachesThePage(path, call) {
					continue
				}
				checked++
				message := texts.withoutFlags(call)
				for _, word := range ofTheCommandLine.FindAllString(fileHeader.ReplaceAllString(message, ""), -1) {
					if !slices.Contains(usersOwn, strings.TrimLeft(word, " (")) {
						t.Errorf("%s: the page has no %q: %s", files.Position(call.Pos()), word, message)
					}
				}
			}
		}
	}
	if checked < 400 {
		t.Errorf("only %d messages were found", checked)
	}
}

func reachesThePage(path string, call *ast.CallExpr) bool {
	isSaidOtherwise := func(arg ast.Expr) bool { return slices.Contains(saidOtherwise, nameOf(arg)) }
	if notRun.MatchString(path) || slices.ContainsFunc(call.Args, isSaidOtherwise) {
		return false
	}
	name := nameOf(call.Fun)
	return warns.MatchString(name) || fails.MatchString(name) && readsUploads.MatchString(path) && !readsTOML.MatchString(path)
}

func nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

// constants is a package's, by their names.
type constants map[string]ast.Expr

func constantsOf(files []*ast.File) constants {
	all := constants{}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if decl, ok := node.(*ast.GenDecl); ok && decl.Tok == token.CONST {
				for _, spec := range decl.Specs {
					for i, value := range spec.(*ast.ValueSpec).Values {
						all[spec.(*ast.ValueSpec).Names[i].Name] = value
					}
				}
			}
		}
	}
	return all
}

// text returns what is constant of an expression.
func (c constants) text(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	case *ast.BinaryExpr:
		return c.text(e.X) + c.text(e.Y)
	case *ast.Ident:
		return c.text(c[e.Name])
	}
	return ""
}

// anyVerb is an argument that suits any verb.
type anyVerb string

func (a anyVerb) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(a)) }

// withoutFlags formats a call's message as the page gets it. Its format is the first argument of several words.
func (c constants) withoutFlags(call *ast.CallExpr) string {
	at := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return strings.Contains(c.text(arg), " ") })
	if at < 0 {
		return ""
	}
	var args []any
	for _, arg := range call.Args[at+1:] {
		var value any = anyVerb(c.text(arg))
		if inner, isCall := arg.(*ast.CallExpr); isCall {
			switch nameOf(inner.Fun) {
			case "Flag", "flag":
				value = diag.Flag("--flag")
			case "Either":
				value = anyVerb(c.text(inner.Args[1]))
			}
		}
		args = append(args, value)
	}
	message := diag.Warningf("", c.text(call.Args[at]), args...).MessageWithoutFlags
	message, _, _ = strings.Cut(message, "%!(EXTRA") // the function words those arguments itself
	return message
}
