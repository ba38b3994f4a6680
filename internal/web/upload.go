package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/diag"
)

// fileField is a control that takes a file. Its value is the id of an upload.
type fileField struct {
	Name, Label string
	IsTraffic   bool
}

// upload is a file of traffic, a manifest or a model's config. It keeps
// its own name, so that the downloaded scenario works beside the original.
type upload struct{ folder, name string }

func (u upload) path() string { return filepath.Join(u.folder, u.name) }

func (u upload) remove() { _ = os.RemoveAll(u.folder) } // Close tries again

// isPlainName is false of a name that a scenario would take for anything but a file in its folder.
func isPlainName(name string) bool {
	_, isProfile := catalog.Profile(name)
	isSpecial := isProfile || name == "-" || name == "."
	isInFolder := filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`)
	isText := utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
	return !isSpecial && isInFolder && isText && name == strings.TrimSpace(name) && len(name) <= maxNameBytes
}

// upload saves the request's body, and answers with the id by which a form names it.
func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	u, err := s.save(r.URL.Query().Get("name"), http.MaxBytesReader(w, r.Body, s.options.MaxUpload))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		http.Error(w, s.options.TooLarge(), http.StatusRequestEntityTooLarge)
	case err != nil:
		sendError(w, err)
	default:
		send(w, "text/plain; charset=utf-8", []byte(s.uploads.add(u)), nil)
	}
}

// TooLarge is the answer to a file over the limit.
func (o Options) TooLarge() string {
	return fmt.Sprintf("The file is over %d MB, the most that this server was started to take. "+
		"Compress it with gzip, or choose a shorter stretch of traffic.", o.MaxUpload/Megabyte)
}

func (s *Server) save(name string, content io.Reader) (upload, error) {
	if !isPlainName(name) {
		return upload{}, diag.Errorf(diag.BadArgument,
			"%q cannot be the name of an upload; rename the file to one such as requests.csv", name)
	}
	folder, err := os.MkdirTemp(s.folder, "")
	if err != nil {
		return upload{}, err
	}
	u := upload{folder, name}
	file, err := os.Create(u.path())
	if err == nil {
		_, err = io.Copy(file, content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		u.remove()
	}
	return u, err
}
