package config

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"docket/playbooks/strict"
)

// A key in neither table would be changed in the file without a word or an effect.
func TestEveryKeyIsReloadedOrNamed(t *testing.T) {
	keys := strict.Keys[file]()
	for _, name := range strict.Keys[clickUpSection]() {
		keys = append(keys, "clickup."+name)
	}
	for _, name := range strict.Keys[pipelinesSection]() {
		keys = append(keys, "openagentix."+name)
	}
	for _, name := range keys {
		covers := func(k key) bool { return k.name == name || strings.HasPrefix(k.name, name+".") }
		if !slices.ContainsFunc(slices.Concat(liveKeys, startKeys), covers) {
			t.Errorf("add %s to liveKeys or startKeys", name)
		}
	}
}

func TestReloadedKeepsWhatNeedsARestart(t *testing.T) {
	inFolder(t, map[string]string{
		"docket.yaml": minimal + "secrets: { a: '${file:old}' }\n", "old": "old-secret", "new": "new-secret",
		"next.yaml": strings.Replace(minimal, "901", "902", 1) +
			"secrets: { a: '${file:new}' }\nmaxCostUsdPerDay: 1\ntimezone: Asia/Tokyo\n",
	})
	old, err := Load("docket.yaml")
	next, nextErr := Load("next.yaml")
	if err := errors.Join(err, nextErr); err != nil {
		t.Fatal(err)
	}
	c, changed, waiting := old.Reloaded(next)
	if !slices.Equal(changed, []string{"secrets", "maxCostUsdPerDay"}) || !slices.Equal(waiting, []string{"clickup.lists", "timezone"}) {
		t.Errorf("%q have changed, and %q wait", changed, waiting)
	}
	if c.Secrets["a"] != "new-secret" || !c.Services.Priced || old.Secrets["a"] != "old-secret" {
		t.Errorf("the secrets are %v, and were %v", c.Secrets, old.Secrets)
	}
	if c.ClickUp.Lists[0] != "901" || c.Services.Pipelines.List != "901" || c.Timezone != time.UTC {
		t.Errorf("the lists are %v, and the zone is %v", c.ClickUp.Lists, c.Timezone)
	}
	for _, path := range slices.Concat(old.Hidden(), next.Hidden()) {
		if !slices.Contains(c.Hidden(), path) {
			t.Errorf("%s is not hidden", path)
		}
	}
}

func TestWatch(t *testing.T) {
	inFolder(t, map[string]string{"docket.yaml": minimal})
	synctest.Test(t, func(t *testing.T) {
		c, err := Load("docket.yaml")
		if err != nil {
			t.Fatal(err)
		}
		signals := make(chan os.Signal, 1)
		updates := Watch(t.Context(), c, signals)
		write := func(name, text string) func() error {
			return func() error { return os.WriteFile(name, []byte(text), 0o600) }
		}
		for i, turn := range []struct {
			do   func() error
			want string // the secret, or a part of the error
		}{
			{write("docket.yaml", minimal+"secrets: { a: '${TEST_A}' }\n"), "TEST_A is not set"},
			{write(".env", "TEST_A=from-the-dotenv"), "from-the-dotenv"},
			{write("docket.yaml", minimal+"secrets: { a: '${file:link}' }\n"), "link cannot be read"},
			{func() error { return errors.Join(write("one", "from-a-file")(), os.Symlink("one", "link")) }, "from-a-file"},
			{write("one", "behind-the-link"), "behind-the-link"},
			{func() error { signals <- syscall.SIGHUP; return nil }, "behind-the-link"},
			{func() error { return os.Rename("docket.yaml", "away") }, "there is no such file"},
			{func() error { return os.Rename("away", "docket.yaml") }, "behind-the-link"},
		} {
			if err := turn.do(); err != nil {
				t.Fatal(err)
			}
			var got []string
			for quiet := time.After(time.Minute); quiet != nil; {
				select {
				case <-quiet:
					quiet = nil
				case u := <-updates:
					if u.Err != nil {
						got = append(got, u.Err.Error())
					} else {
						got = append(got, u.Config.Secrets["a"])
					}
				}
			}
			if len(got) != 1 || !strings.Contains(got[0], turn.want) {
				t.Errorf("change %d gives %q, and not %q once", i, got, turn.want)
			}
		}
	})
}
