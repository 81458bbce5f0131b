package teamssim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/internal/sorting"
)

// row is something to list, and its place: rows are listed by falling key.
type row struct {
	key  int64
	json func() object
}

// keyed gives a time to a row. Rows of one millisecond stand in the order of their ids.
func keyed(t time.Time, m *Message) int64 { return t.UnixMilli()<<20 | m.Created.UnixMilli()&(1<<20-1) }

// page answers with the rows that follow the request's $skiptoken.
func (s *Sim) page(x *exchange, rows []row) (object, error) {
	size, err := strconv.Atoi(cmp.Or(x.query.Get("$top"), "20"))
	if err != nil || size < 1 || size > 50 {
		return nil, badRequest("The limit of '50' for Top query has been exceeded.")
	}
	if s.switches.ShortPages {
		size = max(2, size/8)
	}
	sorting.Sort(rows, func(a, b row) int { return cmp.Compare(b.key, a.key) })
	token := x.query.Get("$skiptoken")
	if after, err := strconv.ParseInt(token, 36, 64); err == nil {
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.key > after || r.key == after && !s.switches.RepeatRows })
	}
	values := []object{}
	for _, r := range rows[:min(size, len(rows))] {
		values = append(values, r.json())
	}
	page := object{"@odata.count": len(values), "value": values}
	if len(rows) > size {
		token = strconv.FormatInt(rows[size-1].key, 36)
	} else if token == "" || !s.switches.RepeatLinks {
		return page, nil
	}
	query := maps.Clone(x.query)
	query.Set("$skiptoken", token)
	page["@odata.nextLink"] = x.base + x.Path + "?" + query.Encode()
	return page, nil
}

// only refuses query options other than the given ones.
func (x *exchange) only(options ...string) error {
	for name := range x.query {
		if name != "$skiptoken" && !slices.Contains(options, name) {
			return badRequest("Query option '" + name + "' is not allowed.")
		}
	}
	return nil
}

// listed returns the messages under a root that Graph lists by now.
func (s *Sim) listed(c *conversation, root string) []*Message {
	horizon := s.Now().Add(-s.switches.Lag)
	return slices.DeleteFunc(slices.Clone(c.messages), func(m *Message) bool {
		return m.Root != root || s.switches.Lag > 0 && m.Created.After(horizon)
	})
}

func (s *Sim) listChat(x *exchange) (object, error) {
	if err := x.only("$top", "$orderby", "$filter"); err != nil {
		return nil, err
	}
	order := x.query.Get("$orderby")
	if !slices.Contains([]string{"", "lastModifiedDateTime desc", "createdDateTime desc"}, order) {
		return nil, badRequest("QueryOptions to order by '" + order + "' is not supported.")
	}
	var after time.Time
	if bound, ok := strings.CutPrefix(x.query.Get("$filter"), "lastModifiedDateTime gt "); ok && order == "lastModifiedDateTime desc" {
		var err error
		if after, err = time.Parse(time.RFC3339, bound); err != nil {
			return nil, badRequest("Invalid filter clause")
		}
	}
	var rows []row
	for _, m := range s.listed(x.in, "") {
		date := m.Modified
		if order == "createdDateTime desc" {
			date = m.Created
		}
		if date.After(after) {
			rows = append(rows, row{keyed(date, m), func() object { return s.messageJSON(x.in, m) }})
		}
	}
	return s.page(x, rows)
}

func (s *Sim) listChannel(x *exchange) (object, error) {
	if err := x.only("$top", "$expand"); err != nil {
		return nil, err
	}
	var rows []row
	for _, root := range s.listed(x.in, "") {
		replies, date := s.listed(x.in, root.ID), root.Created
		if n := len(replies); n > 0 && !s.switches.ThreadsByAge {
			date = replies[n-1].Created
		}
		rows = append(rows, row{keyed(date, root), func() object {
			o := s.messageJSON(x.in, root)
			if x.query.Get("$expand") != "replies" {
				return o
			}
			expanded := []object{}
			for _, m := range slices.Backward(replies) {
				if len(expanded) == 2 && s.switches.FewExpanded {
					o["replies@odata.nextLink"] = x.base + x.Path + "/" + root.ID + "/replies"
					break
				}
				expanded = append(expanded, s.messageJSON(x.in, m))
			}
			o["replies"] = expanded
			return o
		}})
	}
	return s.page(x, rows)
}

func (s *Sim) listReplies(x *exchange) (object, error) {
	if err := x.only("$top"); err != nil {
		return nil, err
	}
	if root := x.in.message(x.params["root"]); root == nil || root.Root != "" {
		return nil, errNotFound
	}
	var rows []row
	for _, m := range s.listed(x.in, x.params["root"]) {
		key := m.Created.UnixMilli()
		if s.switches.RepliesOldestFirst {
			key = -key
		}
		rows = append(rows, row{key, func() object { return s.messageJSON(x.in, m) }})
	}
	return s.page(x, rows)
}

func (s *Sim) listChats(x *exchange) (object, error) {
	if err := x.only("$top", "$expand", "$orderby"); err != nil {
		return nil, err
	}
	order := x.query.Get("$orderby")
	if order != "" && order != "lastMessagePreview/createdDateTime desc" {
		return nil, badRequest("QueryOptions to order by '" + order + "' is not supported.")
	}
	var rows []row
	for i, c := range s.conversations {
		if c.Team != "" || !slices.Contains(c.members, x.User) {
			continue
		}
		o, key := s.chatJSON(c), int64(i)
		if messages := s.listed(c, ""); len(messages) > 0 {
			last := messages[len(messages)-1]
			if x.query.Get("$expand") == "lastMessagePreview" {
				o["lastMessagePreview"] = s.previewJSON(last)
			}
			if order != "" {
				key |= last.Created.UnixMilli() << 20
			}
		}
		rows = append(rows, row{key, func() object { return o }})
	}
	return s.page(x, rows)
}

func (s *Sim) listMembers(x *exchange) (object, error) {
	members := []object{}
	for _, id := range x.in.members {
		members = append(members, s.memberJSON(id))
	}
	return object{"value": members}, x.only()
}
