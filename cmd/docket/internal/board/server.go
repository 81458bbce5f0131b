package board

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"time"
)

//go:embed web
var web embed.FS

// maxRequest is the size of the largest action, in bytes.
const maxRequest = 64 << 10

func routes(w *world, k *keeper) http.Handler {
	page, _ := fs.Sub(web, "web") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /api/state", func(out http.ResponseWriter, r *http.Request) { sendState(out, r, look(w, k)) })
	mux.HandleFunc("GET /api/files/{ticket}/{id}", w.open)
	mux.HandleFunc("POST /api/attach", w.upload)
	for name, do := range actions {
		mux.HandleFunc("POST /api/"+name, w.handle(do))
	}
	mux.HandleFunc("POST /api/restart", func(out http.ResponseWriter, _ *http.Request) {
		k.restart()
		out.WriteHeader(http.StatusNoContent)
	})
	return mux
}

// sendState sends all that the page shows, unless it has that already.
func sendState(out http.ResponseWriter, r *http.Request, s state) {
	data, err := json.Marshal(s)
	if err != nil {
		http.Error(out, err.Error(), http.StatusInternalServerError)
		return
	}
	out.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(data)))
	out.Header().Set("Content-Type", "application/json")
	http.ServeContent(out, r, "", time.Time{}, bytes.NewReader(data))
}

// handle answers an action with the id of what it created, or with a sentence
// that says why it cannot be done.
func (w *world) handle(do action) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		var req request
		in := json.NewDecoder(http.MaxBytesReader(out, r.Body, maxRequest))
		in.DisallowUnknownFields()
		err := in.Decode(&req)
		if _, long := errors.AsType[*http.MaxBytesError](err); long {
			http.Error(out, "that is too long: the board takes 64 KiB at a time", http.StatusRequestEntityTooLarge)
			return
		}
		var id string
		if err == nil {
			id, err = w.act(do, req)
		}
		answer(out, id, err)
	}
}

func answer(out http.ResponseWriter, id string, refusal error) {
	if refusal != nil {
		http.Error(out, refusal.Error(), http.StatusBadRequest)
		return
	}
	out.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprint(out, id)
}
