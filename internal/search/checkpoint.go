package search

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/predict"
)

// checkpoint is the model as it is published.
type checkpoint struct {
	predict.Architecture
	config    string // its file; empty for a well-known model
	name      string // that an engine loads it by; empty if that is not known
	guessed   bool   // the name is the one in the config, which a fine-tuned model may have kept from its base
	precision string
	kvBits    float64
}

// readCheckpoint reads a config.json, or else finds a well-known model by its name.
func readCheckpoint(source, name string) (*checkpoint, error) {
	if name != "" && !loadable(name) {
		return nil, diag.Errorf(diag.BadArgument, "an engine would misread the checkpoint %q; "+
			"give a Hugging Face name or a folder, on one line and with no dash at its start", name)
	}
	c := &checkpoint{}
	known, found := predict.FindModel(source)
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) && filepath.Ext(source) != ".json" {
		if !found || known.Guessed {
			return nil, diag.Errorf(diag.UnknownModel, "%q is neither a file nor a model whose layers are built in; "+
				"give the path of its config.json from Hugging Face", source)
		}
		c.Architecture = known
		c.MaxContext = cmp.Or(c.MaxContext, catalog.ModelContext(source))
		c.name = firstLoadable(name, source)
	} else {
		read, stated, err := predict.ReadConfig(source)
		if err != nil {
			return nil, err
		}
		c.Architecture, c.config = read, source
		if read.Quantized() { // the name in such a config is often that of the model that it was made from
			stated = ""
		}
		sure := firstLoadable(name, folderOfWeights(source), predict.PublishedName(source))
		c.name = firstLoadable(sure, stated)
		c.guessed = c.name != sure
	}
	c.precision = precisionOf(c.Architecture, c.name)
	c.kvBits = cmp.Or(c.KVBits, 16)
	return c, nil
}

// precisionOf is that of a checkpoint's weights. Its name counts only where its config says nothing of quantization.
func precisionOf(a predict.Architecture, name string) string {
	if a.Quantized() {
		return a.Precision
	}
	return cmp.Or(predict.PrecisionIn(filepath.Base(name)), a.Precision, "bf16")
}

// loadable reports a name that an engine would not take for a flag, and that a terminal shows as it is.
func loadable(name string) bool {
	return name != "" && !strings.HasPrefix(name, "-") && !strings.ContainsFunc(name, unicode.IsControl)
}

func firstLoadable(names ...string) string {
	for _, name := range names {
		if loadable(name) {
			return name
		}
	}
	return ""
}

// folderOfWeights returns the folder of a config that lies beside its weights, or "".
func folderOfWeights(config string) string {
	folder, _ := filepath.Abs(strings.TrimSuffix(config, "config.json"))
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".safetensors" {
			return folder
		}
	}
	return ""
}

// sameShapeAs reports whether another model has the same layers, as a fine-tuned one has, and so the same speed.
func (c *checkpoint) sameShapeAs(a predict.Architecture) bool {
	const slack = 0.01 // for embeddings that are tied or padded
	return a.Layers == c.Layers && a.Hidden == c.Hidden && math.Abs(a.Parameters()/c.Parameters()-1) < slack
}
