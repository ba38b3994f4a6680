// Refit fits the constants of estimates to public measurements, and measures their errors on deployments that are
// left out. From the top of the checkout:
//
//	go run ./internal/dev/refit ../shared/data/deployments
//
// It rewrites internal/predict/fitted.toml, and the tables of docs/estimates.md.
package main

import (
	"bytes"
	"log"
	"os"

	"github.com/BurntSushi/toml"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/predict"
)

const (
	constantsPath = "internal/predict/fitted.toml"
	pagePath      = "docs/estimates.md"
)

// study is the constants, and the trials of each split and each kind of anchor, by its name.
type study struct {
	constants       *predict.Constants
	plain, anchored map[string][]trial
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name the folder that holds aggregated.csv")
	}
	page := string(testkit.Must(os.ReadFile(pagePath)))
	s := runStudy(load(os.Args[1]))
	for _, t := range []table{s.errorsTable(), s.modelsTable(), s.anchorsTable(), s.choicesTable()} {
		page = t.into(page)
	}
	write(constantsPath, encode(s.constants))
	write(pagePath, []byte(page))
}

func runStudy(all []*deployment) *study {
	s := &study{constants: fit(all), plain: map[string][]trial{}, anchored: map[string][]trial{}}
	folds := map[string][]fold{}
	var everyPlain, everyAnchored []trial
	for _, split := range splits {
		log.Print("Leaving out: ", split.name)
		folds[split.name] = split.fit(all)
		s.plain[split.name] = tryAll(folds[split.name])
		everyPlain = append(everyPlain, s.plain[split.name]...)
	}
	log.Print("Fitting anchors")
	anchors := fitAnchors(all)
	for _, k := range anchorings {
		s.anchored[k.name] = k.try(folds[k.split.name], anchors)
		everyAnchored = append(everyAnchored, s.anchored[k.name]...)
	}
	s.constants.Plain, s.constants.Anchored = errorLines(everyPlain), errorLines(everyAnchored)
	return s
}

func encode(c *predict.Constants) []byte {
	text := bytes.NewBufferString(
		"# Written by internal/dev/refit, from the measurements that docs/estimates.md credits.\n")
	encoder := toml.NewEncoder(text)
	encoder.Indent = ""
	if err := encoder.Encode(c); err != nil {
		log.Fatal(err)
	}
	return bytes.ReplaceAll(text.Bytes(), []byte(`", "`), []byte("\",\n  \"")) // a line for each shape
}

func write(path string, text []byte) {
	if err := os.WriteFile(path, text, 0o644); err != nil {
		log.Fatal(err)
	}
}
