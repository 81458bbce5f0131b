package sandbox

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestRemedy(t *testing.T) {
	const ubuntu, profile = "sys/kernel/apparmor_restrict_unprivileged_userns", "self/attr/apparmor/current"
	alone := Level{Landlock: 4}
	for _, c := range []struct {
		level Level
		proc  map[string]string
		want  string
	}{
		{Level{Mounts: true, Landlock: 4}, map[string]string{ubuntu: "1"}, ""},
		{Level{Mounts: true, Users: true}, nil, ""},
		{Level{Mounts: true}, nil, "other than root"},
		{alone, map[string]string{ubuntu: "1", profile: "unconfined"}, "/opt/docket flags=(unconfined) { userns, }"},
		{alone, map[string]string{ubuntu: "1", profile: "docker-default (enforce)"}, "container"},
		{alone, map[string]string{"sys/kernel/unprivileged_userns_clone": "0"}, "userns_clone=1"},
		{Level{}, map[string]string{ubuntu: "0", "sys/user/max_user_namespaces": "0"}, "max_user_namespaces="},
	} {
		proc := fstest.MapFS{}
		for name, value := range c.proc {
			proc[name] = &fstest.MapFile{Data: []byte(value + "\n")}
		}
		got := c.level.Remedy(proc, "/opt/docket")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v with %v: got %q, want %q in it", c.level, c.proc, got, c.want)
		}
	}
}
