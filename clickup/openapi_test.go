package clickup_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"docket/clickup"
	"docket/clickup/clickupsim"
)

// knownDifferences are where the client departs from ClickUp's specs on purpose.
var knownDifferences = []string{
	// Formatting needs the blocks that ClickUp's guide describes and its spec
	// lacks, and sending comment_text as well doubles the text.
	`POST /v2/task/{task_id}/comment: missing property 'comment_text'`,
	`POST /v2/task/{task_id}/comment: undeclared property comment`,
	`PUT /v2/comment/{comment_id}: undeclared property comment`,
	// Nor is an edit meant to assign or resolve the comment.
	`PUT /v2/comment/{comment_id}: missing properties 'comment_text', 'assignee', 'resolved'`,
	// The upload's schema has no type, so no body can be checked against it.
	`POST /v2/task/{task_id}/attachment: request body has an error: failed to decode request body: unsupported schema of request body`,
	// The spec has no way to clear these, and null is what integrators send.
	`PUT /v2/task/{task_id}: error at "/due_date": at '/due_date': got null, want integer`,
	`PUT /v2/task/{task_id}: error at "/priority": at '/priority': got null, want integer`,
	// The spec names these without brackets, and its examples have them.
	`GET /v2/list/{list_id}/task: undeclared parameter statuses[]`,
	`GET /v2/list/{list_id}/task: undeclared parameter tags[]`,
}

// everyRequest calls each method of the client in each way that changes its request.
func everyRequest(f *fixture) map[string]func() error {
	ctx, c := f.ctx, f.client
	const custom = "OPS-1"
	id := f.ben.Create(clickupsim.Task{List: f.list, Name: "Task", CustomID: custom})
	folder := f.sim.AddFolder(clickupsim.Folder{Name: "Folder"})
	other := must(c.List(ctx, f.sim.AddList(clickupsim.List{Name: "Other", Folder: folder, Statuses: clickupsim.Statuses("a", "b")})))
	comment, text := f.ana.Comment(id, "first"), clickup.Markdown("**a**\n- b")
	query := clickup.Query{Lists: []string{f.list}, Statuses: []string{"to do"}, Tags: []string{"a"}, Since: time.Now(), Page: 1}
	f.sim.AddView(clickupsim.View{ID: "3c-105", List: f.list})
	failure := func(_ any, err error) error { return err }

	return map[string]func() error{
		"Me":          func() error { return failure(c.Me(ctx)) },
		"Workspaces":  func() error { return failure(c.Workspaces(ctx)) },
		"List":        func() error { return failure(c.List(ctx, f.list)) },
		"FolderLists": func() error { return failure(c.FolderLists(ctx, folder)) },
		"SpaceLists":  func() error { return failure(c.SpaceLists(ctx, f.sim.Lists()[0].Space)) },
		"Spaces":      func() error { return failure(c.Spaces(ctx)) },
		"Contents":    func() error { return failure(c.Contents(ctx, f.sim.Lists()[0].Space)) },
		"Locate":      func() error { return failure(c.Locate(ctx, "https://app.clickup.com/9001/v/b/3c-105")) },
		"Reply":       func() error { return c.Reply(ctx, comment, "a") },
		"Tasks":       func() error { return failure(c.Tasks(ctx, query)) },
		"ListTasks":   func() error { return failure(c.ListTasks(ctx, f.list, query)) },
		"Task":        func() error { return errors.Join(failure(c.Task(ctx, id)), failure(c.Task(ctx, custom))) },
		"SetStatus":   func() error { return failure(c.SetStatus(ctx, custom, "shipped")) },
		"Assign":      func() error { return failure(c.Assign(ctx, custom, []string{f.ben.ID})) },
		"Unassign":    func() error { return failure(c.Unassign(ctx, custom, []string{f.ben.ID})) },
		"Fields":      func() error { return failure(c.Fields(ctx, f.list)) },
		"TaskJSON": func() error {
			_, _, err := c.TaskJSON(ctx, custom)
			return err
		},
		"Send": func() error {
			blocker := json.RawMessage(`{"depends_on":"` + f.ticket() + `"}`)
			return errors.Join(c.Send(ctx, "POST", []string{"v2", "task", id, "link", f.ticket()}, nil),
				c.Send(ctx, "POST", []string{"v2", "task", id, "dependency"}, blocker))
		},
		"Check": func() error {
			f.ben.AddChecklist(id, "List", "Item")
			return c.Check(ctx, must(c.Task(ctx, id)).Items()[0])
		},
		"SetDetails": func() error {
			set := clickup.Details{Name: new("a"), Description: new("b"), Priority: new("low"), Due: new("2027-03-31")}
			cleared := clickup.Details{Description: new(""), Priority: new(""), Due: new("")}
			return errors.Join(failure(c.SetDetails(ctx, custom, set)), failure(c.SetDetails(ctx, id, cleared)))
		},
		"Tag":        func() error { return c.Tag(ctx, custom, "a b") },
		"Untag":      func() error { return c.Untag(ctx, custom, "a b") },
		"DeleteTask": func() error { return c.DeleteTask(ctx, f.ticket()) },
		"Move":       func() error { return c.Move(ctx, must(c.Task(ctx, f.ticket())), other) },
		"Attach":     func() error { return failure(c.Attach(ctx, custom, "a.txt", []byte("a"))) },
		"Download":   func() error { return failure(c.Download(ctx, must(c.Attach(ctx, id, "a.txt", []byte("a"))), 1)) },
		"Upload": func() error {
			return failure(c.Upload(ctx, custom, "a.txt", io.NewSectionReader(strings.NewReader("a"), 0, 1)))
		},
		"DownloadTo": func() error { return c.DownloadTo(ctx, io.Discard, must(c.Attach(ctx, id, "a.txt", []byte("a"))), 1) },
		"Replies":    func() error { return failure(c.Replies(ctx, comment)) },
		"Post":       func() error { return failure(c.Post(ctx, custom, text)) },
		"Edit":       func() error { return c.Edit(ctx, comment, text) },

		"DeleteComment": func() error { return c.DeleteComment(ctx, f.ana.Comment(id, "second")) },
		"Walk": func() (err error) {
			for _, failed := range c.Walk(ctx, clickup.Query{Open: true}) {
				err = errors.Join(err, failed)
			}
			return err
		},
		"Comments": func() error {
			_, _, err := c.Comments(ctx, custom, clickup.Cursor{ID: comment, Date: time.Now()})
			return err
		},
		"CreateTask": func() error {
			service := must(c.Fields(ctx, f.list))[0]
			service.Value = json.RawMessage(`"api"`)
			return failure(c.CreateTask(ctx, f.list, clickup.NewTask{
				Name: "a", Description: "b", Status: "to do", Parent: id, Tags: []string{"c"}, Assignees: []string{f.ben.ID},
				Details: clickup.Details{Priority: new("low"), Due: new("2027-03-31T17:00")}, Fields: []clickup.Field{service},
			}))
		},
		"SetField": func() (err error) {
			for name, value := range map[string]string{
				"Service": `"api"`, "Regions": `["eu"]`, "Cost": `1.5`, "Urgent": `true`, "Due": `"2027-03-31T12:00:00Z"`,
				"Note": `"a"`, "Owners": `[` + f.ben.ID + `]`, "Baseline": `null`,
			} {
				field, _ := must(c.Task(ctx, id)).Field(name)
				err = errors.Join(err, c.SetField(ctx, custom, field, json.RawMessage(value)))
			}
			return err
		},
	}
}

func TestEveryRequestFitsTheSpecs(t *testing.T) {
	var specs []*openapi3.T
	for _, name := range []string{"clickup-v2.openapi.json", "clickup-v3.openapi.json"} {
		specs = append(specs, must(openapi3.NewLoader().LoadFromFile(conformancePath(t, name))))
	}
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		var found []string
		f.client = f.connect(clickupsim.URL, transport(func(r *http.Request) (*http.Response, error) {
			if strings.HasPrefix(r.URL.String(), clickupsim.URL) {
				found = append(found, departures(specs, r)...)
			}
			return f.conn.RoundTrip(r)
		}))
		requests := everyRequest(f)
		for method := range reflect.TypeFor[*clickup.Client]().Methods() {
			if method.Type.NumIn() < 2 || method.Type.In(1) != reflect.TypeFor[context.Context]() {
				continue
			}
			if request := requests[method.Name]; request == nil {
				f.Errorf("%s is not checked", method.Name)
			} else if err := request(); err != nil {
				f.Errorf("%s: %v", method.Name, err)
			}
		}
		equal(f, "differences", distinct(found), distinct(knownDifferences))
	})
}

// departures lists what the specs say against a request, and what they do not declare.
func departures(specs []*openapi3.T, r *http.Request) []string {
	route, params := findRoute(specs, r)
	if route == nil {
		return []string{r.Method + " " + r.URL.Path + ": no such operation"}
	}
	clone := r.Clone(r.Context())
	clone.Body = must(r.GetBody())
	found := reasons(openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: clone, PathParams: params, Route: route,
		Options: &openapi3filter.Options{MultiError: true, SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}))
	for name := range r.URL.Query() {
		if route.Operation.Parameters.GetByInAndName("query", name) == nil {
			found = append(found, "undeclared parameter "+name)
		}
	}
	var body map[string]any
	if json.Unmarshal(must(io.ReadAll(must(r.GetBody()))), &body) == nil {
		schema := route.Operation.RequestBody.Value.Content.Get("application/json").Schema
		for name := range maps.Keys(body) {
			declares := func(s *openapi3.SchemaRef) bool { return s.Value.Properties[name] != nil }
			if !declares(schema) && !slices.ContainsFunc(schema.Value.AnyOf, declares) {
				found = append(found, "undeclared property "+name)
			}
		}
	}
	for i, reason := range found {
		found[i] = fmt.Sprintf("%s %s: %s", r.Method, route.Path, reason)
	}
	return found
}

func reasons(err error) (found []string) {
	if many, ok := errors.AsType[openapi3.MultiError](err); ok {
		for _, err := range many {
			found = append(found, reasons(err)...)
		}
	} else if e, ok := errors.AsType[*openapi3.SchemaError](err); ok {
		found = append(found, strings.TrimPrefix(e.Reason, "at '': "))
	} else if err != nil {
		found = append(found, err.Error())
	}
	return found
}

// findRoute matches by hand, since the library's routers insist on a valid spec.
func findRoute(specs []*openapi3.T, r *http.Request) (*routers.Route, map[string]string) {
	got := strings.Split(strings.TrimPrefix(r.URL.EscapedPath(), "/api"), "/")
	for _, spec := range specs {
		for path, item := range spec.Paths.Map() {
			params := map[string]string{}
			matches := slices.EqualFunc(strings.Split(strings.TrimPrefix(path, "/api"), "/"), got, func(want, got string) bool {
				params[strings.Trim(want, "{}")] = got
				return want == got || strings.HasPrefix(want, "{")
			})
			if op := item.GetOperation(r.Method); matches && op != nil {
				return &routers.Route{Spec: spec, Path: path, PathItem: item, Method: r.Method, Operation: op}, params
			}
		}
	}
	return nil, nil
}
