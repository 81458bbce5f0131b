package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"docket/clickup/clickupsim"
)

// website serves on loopback for http steps. It notes each request in
// world/requests, and its path decides the answer.
func (w *world) website(files []string) {
	log, err := os.Create(w.path("requests"))
	w.ts.Check(err)
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a part of it fails the script's check
		mu.Lock()
		fmt.Fprintf(log, "%s %s key=%s auth=%s note=%s body=%s\n", r.Method, r.RequestURI,
			r.Header.Get("Idempotency-Key"), r.Header.Get("Authorization"), r.Header.Get("X-Note"), body)
		mu.Unlock()
		verb, name, _ := strings.Cut(r.URL.Path[1:], "/")
		freed := func() bool { _, err := os.Stat(w.path(name + ".free")); return err == nil }
		for verb == "hold" && !freed() && r.Context().Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		reply.Header().Set("Content-Type", "application/json")
		if status, err := strconv.Atoi(verb); err == nil && !freed() {
			reply.WriteHeader(status)
		}
		fmt.Fprintf(reply, `{"answered": %q}`, verb)
	}))
	w.ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
		w.ts.Check(log.Close())
	})
	w.ts.Setenv("SITE", server.URL)
	w.expand(files)
}

var placeholder = regexp.MustCompile(`@[A-Z]+@`)

// expand replaces each @NAME@ in files with the script's variable.
func (w *world) expand(files []string) {
	for _, file := range files {
		text := placeholder.ReplaceAllStringFunc(w.ts.ReadFile(file), func(name string) string { return w.ts.Getenv(strings.Trim(name, "@")) })
		w.ts.Check(os.WriteFile(w.ts.MkAbs(file), []byte(text), 0o644))
	}
}

func (w *world) clock(args []string) {
	at, err := time.Parse(time.RFC3339, args[0])
	w.ts.Check(err)
	w.sim.SetOffset(time.Until(at))
}

func (w *world) titledTasks(pattern string) []clickupsim.Task {
	return slices.DeleteFunc(w.sim.Tasks(), func(t clickupsim.Task) bool { return !w.matches(pattern, t.Name) })
}

func (w *world) titled(args []string) (bool, string) {
	var titles []string
	for _, t := range w.titledTasks(args[1]) {
		titles = append(titles, t.Name)
	}
	return strconv.Itoa(len(titles)) == args[0], strings.Join(titles, "\n")
}

func (w *world) find(args []string) {
	w.await("one ticket titled "+args[1], func() (bool, string) { return w.titled([]string{"1", args[1]}) })
	w.ts.Setenv(args[0], w.titledTasks(args[1])[0].ID)
}

func (w *world) looks(args []string) (bool, string) {
	t, _ := w.sim.Task(args[0])
	var people []string
	for _, id := range t.Assignees {
		people = append(people, w.sim.User(id).Name)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "title: %s\nlist: %s\nparent: %s\ntags: %s\nassignees: %s\ndescription: %s\n", t.Name, t.List, t.Parent,
		strings.Join(slices.Sorted(slices.Values(t.Tags)), " "), strings.Join(slices.Sorted(slices.Values(people)), " "), t.Description)
	for _, name := range slices.Sorted(maps.Keys(t.Fields)) {
		fmt.Fprintf(&text, "field %s: %v\n", name, t.Fields[name])
	}
	for _, a := range t.Attachments {
		fmt.Fprintf(&text, "file %s: %s\n", a.Name, a.Data)
	}
	if t.Priority > 0 {
		fmt.Fprintf(&text, "priority: %d\n", t.Priority)
	}
	return w.matches(args[1], text.String()), text.String()
}

func (w *world) holds(args []string) (bool, string) {
	data, _ := os.ReadFile(w.ts.MkAbs(args[0])) // missing until a step has written it
	return w.matches(args[1], string(data)), string(data)
}
