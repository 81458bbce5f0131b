package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap/zapcore"
	"golang.org/x/text/encoding/unicode"

	"docket/playbooks/run"
	"docket/playbooks/strict"
)

const (
	testKey = "0123456789abcdef0123456789abcdef"
	minimal = "key: " + testKey + "\nclickup:\n  token: pk_1_TOKEN\n  workspace: 9001\n  lists: [901]\n"

	full = `clickup:
  token: ${TEST_TOKEN}
  url: http://127.0.0.1:8080/api/v2/
  workspace: 9001
  lists: [901, "902", 901]
  folders: 77
  home: 86abc1234
  poll: ${TEST_POLL}
  settle: 0s
  overlap: 1h
  lease: 5m
  commentLimit: 4000
  state: link
key: ${file:keys/current}
previousKeys: [old-` + testKey + `]
playbooks: ../books
groups:
  Prüfer: [ana@example.com, 4711, "playbook:nightly"]
secrets:
  deploy_token: "pre-${TEST_DEPLOY}"
  literal: $${not a reference}
  pem: ${file:pem}
commandPrefixes: ["!", ""]
commandMaxAge: 2d
drain: 0s
maxRunsPerHour: 5
chain: { maxDepth: 4, maxRuns: 500, maxTickets: 60 }
maxConcurrentSteps: 2
maxTokensPerDay: 1000
maxCostUsdPerDay: 2.5
timezone: Europe/Berlin
logLevel: debug
`
)

// inFolder makes the working directory a new one with the given files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, data := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(data), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func expectLoad(t *testing.T, want Config) *Config {
	t.Helper()
	got, err := Load(want.Path)
	if err != nil {
		t.Fatal(err)
	}
	want.sources, want.stamps = got.sources, got.stamps
	if diff := cmp.Diff(&want, got, cmp.AllowUnexported(want), cmp.Transformer("zone", (*time.Location).String)); diff != "" {
		t.Error(diff)
	}
	return got
}

func TestDefaults(t *testing.T) {
	inFolder(t, map[string]string{"docket.yaml": minimal})
	want := Default()
	want.Path, want.Key = "docket.yaml", testKey
	want.ClickUp.Token, want.ClickUp.Workspace, want.ClickUp.Lists = "pk_1_TOKEN", "9001", []string{"901"}
	want.Services.Pipelines.List = "901"
	expectLoad(t, want)
}

func TestEveryKeyHoweverSaved(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	want := Config{
		Path: "etc/docket.yaml",
		ClickUp: ClickUp{
			Token: "pk_from_environment", URL: "http://127.0.0.1:8080", Workspace: "9001", Home: "86abc1234",
			Lists: []string{"901", "902"}, Folders: []string{"77"},
			Poll: 50 * time.Millisecond, Overlap: time.Hour, Lease: 5 * time.Minute, CommentLimit: 4000, State: StateLink,
		},
		Key: testKey, PreviousKeys: []string{"old-" + testKey}, Playbooks: "books",
		Groups:          map[string][]string{"Prüfer": {"ana@example.com", "4711", "playbook:nightly"}},
		Secrets:         map[string]string{"deploy_token": "pre-pa$SWORD${X}", "literal": "${not a reference}", "pem": "line one\nline two\n"},
		CommandPrefixes: []string{"!", ""}, CommandMaxAge: 48 * time.Hour,
		Services: run.Services{Priced: true, Pipelines: run.Pipelines{Timezone: "Europe/Berlin"}}, MaxTokensPerDay: 1000, MaxCostUsdPerDay: 2.5,
		Chain:          Chain{MaxDepth: 4, MaxRuns: 500, MaxTickets: 60},
		MaxRunsPerHour: 5, MaxSteps: 2, MaxFileBytes: 25 << 20, Timezone: berlin, LogLevel: zapcore.DebugLevel,
	}
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"plain":   func(s string) string { return s },
		"Notepad": func(s string) string { return "\ufeff" + crlf(s) },
		"PowerShell": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(s))
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TEST_TOKEN", "pk_from_environment")
			inFolder(t, map[string]string{
				"etc/docket.yaml":  save(full),
				"etc/.env":         save("TEST_TOKEN=pk_from_file\nTEST_POLL=50ms\nTEST_DEPLOY=pa$SWORD${X}\n"),
				"etc/keys/current": save(testKey + "\n"),
				"etc/pem":          save("line one\nline two\n"),
			})
			c := expectLoad(t, want)
			if _, set := os.LookupEnv("TEST_DEPLOY"); set {
				t.Error("the .env reached the environment")
			}
			for _, name := range []string{"docket.yaml", ".env", "keys/current", "pem"} {
				if abs, _ := filepath.Abs("etc/" + name); !slices.Contains(c.Hidden(), abs) {
					t.Errorf("%s is not among %q", name, c.Hidden())
				}
			}
			for _, value := range []string{c.ClickUp.Token, c.Key, c.PreviousKeys[0], c.Secrets["pem"]} {
				if !slices.Contains(c.Sensitive(), value) {
					t.Errorf("%q is not sensitive", value)
				}
			}
		})
	}
}

// Each case has one fault, and "hush" stands for a secret that it must not show.
func TestFaults(t *testing.T) {
	with := func(old, changed string) string { return strings.Replace(minimal, old, changed, 1) }
	t.Setenv("TEST_SECRET", "hush")
	for _, c := range []struct{ yaml, at, says string }{
		{minimal + "playbook: x", "6:1", `did you mean "playbooks"`},
		{with("lists", "list"), "5:3", `did you mean "lists"`},
		{minimal + "providers: { a: { type: anthropic } }", "6:17", "needs a key"},
		{minimal + "providers: { simulated: { type: ollama } }", "6:25", "no real one may pass for it"},
		{minimal + "providers: { a: { type: openai, url: 'https://me:hush@a.test' } }", "6:38", "no user or password"},
		{minimal + "providers: { a: { type: ollama, prices: { m: { input: 1 } } } }", "6:46", `"output" is missing`},
		{minimal + "servers: { a: { command: [x], url: 'https://a.test' } }", "6:15", "exactly one of command and url"},
		{minimal + "servers: { a: { command: [x], tools: { t: reed } } }", "6:43", `did you mean "read"`},
		{minimal + "agents: { a: { type: command } }", "6:14", "needs its program"},
		{minimal + "agents: { a: { type: command, command: my agent } }", "6:40", "no shell reads this"},
		{minimal + "servers: { a: { command: [x], secrets: { KEY: hush } } }", "6:47", "an entry under secrets"},
		{minimal + "kubernetes: { image: docket }", "6:13", `"namespace" is missing`},
		{minimal + "kubernetes: { namespace: jobs }", "6:13", "need an image"},
		{minimal + "kubernetes: { namespace: My Jobs, image: docket }", "6:26", "only a to z"},
		{minimal + "kubernetes: { namespace: a, image: 'https://x' }", "6:36", "cannot name an image"},
		{minimal + "kubernetes: { namespace: a, image: b, context: prod }", "6:48", "add kubeconfig"},
		{minimal + "kubernetes: { namespace: a, image: b, resources: { limits: { memory: 2GB } } }", "6:70", "4Gi"},
		{minimal + "kubernetes: { namespace: a, image: b, runners: { local: {} } }", "6:50", "built in"},
		{minimal + "listen: 9464", "6:9", "127.0.0.1:9464"},
		{minimal + "listen: http://localhost:9464", "6:9", "127.0.0.1:9464"},
		{minimal + "listen: localhost:99999", "6:9", "127.0.0.1:9464"},
		{with("  token: pk_1_TOKEN\n", ""), "3:3", `"token" is missing`},
		{with("pk_1_TOKEN", `"hush\nhush"`), "3:10", "copy it again"},
		{with("pk_1_TOKEN", "${TEST_UNSET}"), "3:10", "add a line TEST_UNSET=… to .env"},
		{with("pk_1_TOKEN", "$CLICKUP_TOKEN"), "3:10", "needs braces"},
		{with("pk_1_TOKEN", "${A:-hush}"), "3:10", "write ${NAME}"},
		{with("pk_1_TOKEN", "hush${hush"), "3:10", "write ${NAME}"},
		{with("pk_1_TOKEN", "${file:nowhere}"), "3:10", "nowhere cannot be read"},
		{with("[901]", "[]"), "5:10", "nothing to watch"},
		{with("[901]", "901, 902"), "5:10", "takes several"},
		{with("[901]", "Sprint Backlog"), "5:10", "not the id of a list"},
		{with("9001", "https://app.clickup.com/9001"), "4:14", "only the id"},
		{with(testKey, "hush"), "1:6", "this has 4"},
		{minimal + "previousKeys: [hush]", "6:16", "32 characters"},
		{minimal + "  url: http://clickup.example.com", "6:8", "unencrypted"},
		{minimal + "  url: https://me:hush@example.com", "6:8", "no user"},
		{minimal + "  url: example.com", "6:8", "such as https://"},
		{minimal + "  poll: 3", "6:9", "with its unit"},
		{minimal + "  poll: ${TEST_SECRET}", "6:9", "with its unit"},
		{minimal + "  poll: 1h", "6:9", "poll (1h) must be under overlap (10m)"},
		{minimal + "  overlap: 20s", "6:12", "settle (25s) must be under overlap (20s)"},
		{minimal + "  settle: 3m", "6:11", "must be under lease"},
		{minimal + "  state: hidden", "6:10", "must be text or link"},
		{minimal + "  commentLimit: 100", "6:17", "at least 3000"},
		{minimal + "groups: {Members: 1}", "6:10", "built in"},
		{minimal + "groups: {4711: 1}", "6:10", "one person"},
		{minimal + "groups: {ops: [Ana]}", "6:16", "mail address"},
		{minimal + "groups: [ops]", "6:9", "a mapping"},
		{minimal + "secrets: {pin: hush}", "6:16", "too few"},
		{minimal + "secrets: {pin: }", "6:11", "no value"},
		{minimal + "secrets: {pin:hushhush}", "6:11", "only letters"},
		{minimal + "secrets:\n  pin=hushhush", "7:3", "a mapping"},
		{minimal + "secrets: {pin: ${PIN}}", "6:16", "needs quotes"},
		{minimal + "commandPrefixes: []", "6:18", "no prefix"},
		{minimal + `commandPrefixes: "hey you"`, "6:18", "blank"},
		{minimal + "maxConcurrentSteps: 0", "6:21", "at least 1"},
		{minimal + "timezone: Berlin", "6:11", "Europe/Berlin"},
		{minimal + "logLevel: warning", "6:11", "warn"},
		{"CLICKUP_TOKEN=hush", "1:1", "a mapping"},
		{"key: " + testKey + "\nclickup: {token: t, workspace: 1, lists: 2, url:hush}", "2:45", "needs a blank"},
	} {
		inFolder(t, map[string]string{"docket.yaml": c.yaml})
		_, err := Load("docket.yaml")
		faults, _ := errors.AsType[strict.Faults](err)
		if len(faults) != 1 || faults[0].String() != "docket.yaml:"+c.at || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s\n got %v\nwant %s: %s", c.yaml, err, c.at, c.says)
		}
	}
}

func TestUnreadableFile(t *testing.T) {
	inFolder(t, nil)
	for path, want := range map[string]string{"docket.yaml": "docket init", ".": "is a directory"} {
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestPeekOnlyWarnsOfWhatIsAbsent(t *testing.T) {
	inFolder(t, map[string]string{"docket.yaml": strings.Replace(full, "86abc1234", "86abc1234 #hush", 1)})
	c, faults := Peek("docket.yaml")
	if faults.Failed() || len(faults) != 6 || strings.Contains(faults.Error(), "hush") {
		t.Errorf("got %v", faults)
	}
	if _, named := c.Secrets["pem"]; !named || c.ClickUp.Poll != Default().ClickUp.Poll {
		t.Errorf("got %+v", c)
	}
}

func TestDotenv(t *testing.T) {
	got, faults := parseDotenv(".env", `# comment

A=first
export A = plain text  # comment
B=a#b=c$D
C='two
lines \n' # comment
D="\"one\"\ntwo\d"
E=
F= # comment
	G=last`)
	want := map[string]string{"A": "plain text", "B": "a#b=c$D", "C": "two\nlines \\n", "D": "\"one\"\ntwo\\d", "E": "", "F": "", "G": "last"}
	if diff := cmp.Diff(want, got); diff != "" || faults != nil {
		t.Error(diff, faults)
	}
	for text, want := range map[string]string{
		"A='x\ny'\nhush":  ".env:3:1: this line is not NAME=value",
		"\nA=\"hush\nB=1": ".env:2:3: the value of A opens a quote",
		"A='hush' hush":   ".env:1:3: the value of A opens a quote",
		"A=“hush”":        ".env:1:3: the value of A is in curly quotes",
	} {
		if _, faults := parseDotenv(".env", text); !strings.HasPrefix(faults.Error(), want) || strings.Contains(faults.Error(), "hush") {
			t.Errorf("%q: got %v", text, faults)
		}
	}
}
