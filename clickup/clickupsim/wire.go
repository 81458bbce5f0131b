package clickupsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"docket/internal/lazy"
)

// object is JSON that is sent seldom. What is sent often has a struct, which is faster.
type object = map[string]any

// nullable is a string that is null when empty.
func nullable(s string) *string { return when(s != "", &s) }

// date is Unix milliseconds in a string, or null.
func date(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return nullable(strconv.FormatInt(t.UnixMilli(), 10))
}

// count is a number that some replies put in quotes.
func (s *Sim) count(n int) any {
	if s.switches.OddShapes {
		return strconv.Itoa(n)
	}
	return n
}

// orderIndex is a position, which has also been seen as a fraction in quotes.
func (s *Sim) orderIndex(n int) any {
	if s.switches.OddShapes {
		return strconv.Itoa(n) + ".5000"
	}
	return n
}

type wireUser struct {
	ID       json.Number `json:"id"`
	Username *string     `json:"username"`
	Email    *string     `json:"email"`
	Color    string      `json:"color"`
	Initials string      `json:"initials,omitempty"`
	Picture  *string     `json:"profilePicture"`
	Role     Role        `json:"role,omitempty"`
}

func (s *Sim) wireUser(id string) wireUser {
	u := cmp.Or(s.byID[id], &User{})
	return wireUser{
		ID: json.Number(id), Username: nullable(u.Name), Email: nullable(u.Email),
		Color: "#7b68ee", Initials: fmt.Sprintf("%.1s", u.Name),
	}
}

type wireStatus struct {
	ID         string `json:"id"`
	Status     string `json:"status"`
	Color      string `json:"color"`
	OrderIndex any    `json:"orderindex"`
	Type       string `json:"type"`
	Group      string `json:"status_group,omitempty"`
}

func (s *Sim) wireStatus(l *list, st Status) wireStatus {
	statuses, group := s.statuses(l)
	index := max(slices.Index(statuses, st), 0)
	return wireStatus{ID: s.statusID(group, st.Name), Status: st.Name, Color: "#87909e", OrderIndex: s.orderIndex(index), Type: st.Type}
}

// wirePlace is a list, folder or space as something in it names it.
type wirePlace struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Hidden *bool  `json:"hidden,omitempty"`
	Access bool   `json:"access,omitempty"`
}

func (s *Sim) listPlace(id string) wirePlace {
	return wirePlace{ID: id, Name: cmp.Or(s.listByID[id], &list{}).Name, Access: true}
}

// folderPlace returns a list's folder. A list without one is in a hidden folder.
func (s *Sim) folderPlace(l *list) wirePlace {
	f := cmp.Or(s.folder(l.Folder), &Folder{ID: "8" + l.ID, Name: "hidden"})
	return wirePlace{ID: f.ID, Name: f.Name, Hidden: new(l.Folder == ""), Access: true}
}

type wireTag struct {
	Name       string `json:"name"`
	Foreground string `json:"tag_fg"`
	Background string `json:"tag_bg"`
}

type wireTask struct {
	ID             string          `json:"id"`
	CustomID       *string         `json:"custom_id"`
	CustomItemID   int             `json:"custom_item_id"`
	Name           string          `json:"name"`
	TextContent    string          `json:"text_content"`
	Description    string          `json:"description"`
	Markdown       *string         `json:"markdown_description,omitempty"`
	Status         wireStatus      `json:"status"`
	OrderIndex     string          `json:"orderindex"`
	Created        *string         `json:"date_created"`
	Updated        *string         `json:"date_updated"`
	Closed         *string         `json:"date_closed"`
	Done           *string         `json:"date_done"`
	Archived       bool            `json:"archived"`
	Creator        wireUser        `json:"creator"`
	Assignees      []wireUser      `json:"assignees"`
	GroupAssignees [0]object       `json:"group_assignees"`
	Watchers       []wireUser      `json:"watchers"`
	Checklists     []object        `json:"checklists"`
	Tags           []wireTag       `json:"tags"`
	Parent         *string         `json:"parent"`
	TopParent      *string         `json:"top_level_parent"`
	Priority       object          `json:"priority"`
	DueDate        *string         `json:"due_date"`
	StartDate      *string         `json:"start_date"`
	Points         *int            `json:"points"`
	TimeEstimate   *int            `json:"time_estimate"`
	Fields         []wireField     `json:"custom_fields"`
	Dependencies   []object        `json:"dependencies"`
	LinkedTasks    []object        `json:"linked_tasks"`
	Locations      []wirePlace     `json:"locations"`
	TeamID         string          `json:"team_id"`
	URL            string          `json:"url"`
	Sharing        json.RawMessage `json:"sharing"`
	Permission     string          `json:"permission_level"`
	List           wirePlace       `json:"list"`
	Project        wirePlace       `json:"project"`
	Folder         wirePlace       `json:"folder"`
	Space          wirePlace       `json:"space"`
	TimeSpent      *int            `json:"time_spent,omitempty"`
	Attachments    []object        `json:"attachments,omitzero"`
}

const notShared = `{"public":false,"public_share_expires_on":null,"public_fields":["comments"],"token":null,"seo_optimized":false}`

// markdownLink matches a link or a picture. A description's plain text has only its label.
var markdownLink = lazy.Regexp(`!?\[([^\]\n]*)\]\([^)\s]+\)`)

// wireRow returns a task as a query lists it.
func (s *Sim) wireRow(x *exchange, t *Task) wireTask {
	plain := markdownLink.ReplaceAllString(t.Description, "$1")
	l := s.listByID[t.List]
	creator := s.wireUser(t.Creator)
	creator.Initials = ""
	top := t.Parent
	for top != "" && s.byTaskID[top].latest().Parent != "" {
		top = s.byTaskID[top].latest().Parent
	}
	return wireTask{
		ID: t.ID, CustomID: nullable(t.CustomID), Name: t.Name, TextContent: plain, Description: plain,
		Markdown:   when(!x.Write() && x.flag("include_markdown_description"), &t.Description),
		Status:     s.wireStatus(l, Status{t.Status, t.StatusType}),
		OrderIndex: strconv.Itoa(s.byTaskID[t.ID].number) + ".36157400000000000000000000000000",
		Created:    date(t.Created), Updated: date(t.Updated), Closed: date(t.Closed), Done: date(t.Done),
		DueDate: date(t.Due), StartDate: date(t.Start),
		Checklists: s.wireChecklists(t), Dependencies: s.wireRelations(t, true), LinkedTasks: s.wireRelations(t, false),
		Archived: t.Archived, Creator: creator,
		Assignees: each(t.Assignees, s.wireUser), Watchers: each(with(t.Assignees, t.Creator), s.wireUser),
		Tags:   each(t.Tags, func(name string) wireTag { return wireTag{name, "#ffffff", "#7b68ee"} }),
		Parent: nullable(t.Parent), TopParent: nullable(top), Priority: wirePriority(t.Priority),
		Fields:    each(l.Fields, func(f Field) wireField { return s.wireField(f, t.Fields[f.Name]) }),
		Locations: each(t.Locations, s.listPlace),
		TeamID:    s.workspace, URL: "https://app.clickup.com/t/" + t.ID, Sharing: json.RawMessage(notShared), Permission: "create",
		List: s.listPlace(l.ID), Project: s.folderPlace(l), Folder: s.folderPlace(l), Space: wirePlace{ID: l.Space},
	}
}

func wirePriority(p int) object {
	names := []string{"urgent", "high", "normal", "low"}
	if p < 1 || p > len(names) {
		return nil
	}
	return object{"id": strconv.Itoa(p), "orderindex": strconv.Itoa(p), "priority": names[p-1], "color": "#f50000"}
}

// wireWhole returns a task as it comes on its own.
func (s *Sim) wireWhole(x *exchange, t *Task) wireTask {
	w := s.wireRow(x, t)
	w.TimeSpent = new(0)
	w.Attachments = each(t.Attachments, func(a Attachment) object { return s.wireAttachment(x, t.ID, a) })
	return w
}

type wireComment struct {
	ID            string      `json:"id"`
	Blocks        []wireBlock `json:"comment"`
	Text          string      `json:"comment_text"`
	User          wireUser    `json:"user"`
	Assignee      *wireUser   `json:"assignee"`
	GroupAssignee *wireUser   `json:"group_assignee"`
	Reactions     []object    `json:"reactions"`
	Date          *string     `json:"date"`
	Replies       any         `json:"reply_count"`
}

func (s *Sim) wireComment(c *Comment, replies int) wireComment {
	return wireComment{
		ID: c.ID, Blocks: each(c.Blocks, s.wireBlock), Text: c.Blocks.flat(s.switches.OddShapes),
		User: s.wireUser(c.Author), Date: date(c.Date), Replies: s.count(replies),
		Reactions: each(c.Reactions, func(r Reaction) object {
			return object{"reaction": r.Code, "date": date(r.Date), "user": s.wireUser(r.By)}
		}),
	}
}

// wireBlock is a wireRun, or an object for a block with a type.
type wireBlock any

type wireRun struct {
	Text       string `json:"text"`
	Attributes object `json:"attributes"`
}

func (s *Sim) wireBlock(b Block) wireBlock {
	attributes := b.Attributes
	if list, ok := attributes["list"].(object); ok && s.switches.OddShapes {
		attributes = maps.Clone(attributes)
		attributes["list"] = list["list"]
	}
	if b.Type == "" {
		if attributes == nil {
			attributes = object{}
		}
		return wireRun{b.Text, attributes}
	}
	w := object{"type": b.Type}
	if b.Text != "" {
		w["text"] = b.Text
	}
	if attributes != nil {
		w["attributes"] = attributes
	}
	if b.Mention != "" {
		w["user"] = s.wireUser(b.Mention)
	} else if b.Content != nil {
		w[b.Type] = b.Content
	}
	return w
}
