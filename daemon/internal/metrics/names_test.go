package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"docket/clickup"
	"docket/daemon/internal/metrics"
	"docket/playbooks/run"
)

// everything returns a scrape in which every metric has a series.
func everything() string {
	m, now := metrics.New("test", time.Second), time.Now()
	m.Serve(func() metrics.Term { return metrics.Term{Playbooks: []string{"ship"}, Runs: map[metrics.Runs]int{}} })
	m.Requested(clickup.Exchange{Status: http.StatusOK, Limit: 100})
	m.Recorded(run.Run{}, run.Run{Steps: []run.Step{{Path: "deploy", Status: run.StepSucceeded, Started: now, Ended: now}}})
	m.Teams(time.Second).Listen("ops")
	reply := httptest.NewRecorder()
	m.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func shipped(t *testing.T, file string) string {
	data, err := os.ReadFile("../../../" + file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestShippedQueriesNameWhatIsExported(t *testing.T) {
	scrape := everything()
	selector, label := regexp.MustCompile(`\b((?:docket|go)_\w+)(\{[^}]*\})?`), regexp.MustCompile(`(\w+)[=!]`)
	for _, file := range []string{"deploy/grafana/dashboard.json", "deploy/prometheus/alerts.yaml", "deploy/prometheus/alerts_test.yaml"} {
		found := selector.FindAllStringSubmatch(shipped(t, file), -1)
		if len(found) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, m := range found {
			series := regexp.MustCompile(`(?m)^` + m[1] + `[{ ].*`).FindString(scrape)
			if series == "" {
				t.Errorf("%s: there is no metric %s", file, m[1])
			}
			for _, l := range label.FindAllStringSubmatch(m[2], -1) {
				if name := l[1]; name != "job" && name != "instance" && !strings.Contains(series, name+"=") {
					t.Errorf("%s: %s has no label %s", file, m[1], name)
				}
			}
		}
	}
}

func TestEveryMetricIsDocumented(t *testing.T) {
	page := shipped(t, "docs/operate.md")
	for _, m := range regexp.MustCompile(`# TYPE (docket_\w+)`).FindAllStringSubmatch(everything(), -1) {
		if !strings.Contains(page, "`"+m[1]+"`") {
			t.Errorf("docs/operate.md lacks %s", m[1])
		}
	}
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil || testing.Short() {
		t.Skip("needs promtool, and no -short")
	}
	cmd := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	cmd.Stdin = strings.NewReader(everything())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
