package board

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// outcomes has what the ticket, or the chat, must show after each hint of each tour.
var outcomes = map[string][]string{
	"deploy": {
		`waiting for approval.*roll out api at 4f2c1e9`,
		`Only releasers may approve`,
		`▶ Migrate`,
		`run 1 · succeeded.*✓ Migrate`,
		`Cleo.*!deploy api.*run 1 · waiting for approval.*roll out api`,
		`Rejected by Ben at “Sign off”: not today`,
		`roll out web at 4f2c1e9`,
	},
	"announce": {
		`Announce this\? Out now: Faster search in the API`,
		`round 2 of 5.*sent back by Ben.*Announce this\? Out now: Faster search in the API. Thanks to Cleo!`,
		`!log draft.*round 2: drafting`,
		`announce 1.0.0 · run 2 · succeeded`,
	},
	"staged-release": {
		`roll out 2.4.0-broken to api, web`,
		`1 of 2`,
		`run 1 · failed.*✓ Roll back.*crashed`,
		`run 2 · dry run · succeeded`,
		`run 3 · waiting for approval.*migrations: 0`,
		`run 3 · waiting for approval.*1 of 2`,
		`run 3 · succeeded.*✓ Close this ticket.*live: api 2.4.0, web 2.4.0`,
	},
	"ticket-routing":       {`Is this for billing, platform or mobile`, `!answer sales.*!answer sales.*billing`, `run 1 · succeeded`},
	"release-notes":        {`Publish these notes for v2.3`, `release-notes-v2.3.md.*release-notes 1.1.0 · run 4 · succeeded`},
	"vulnerability-triage": {`escalated.*concerns 0 packages`, `run 1 · cancelled`},
	"cockpit":              {`Ben.*@Ana can the search ship today`, `Ana.*!cockpit`, `Your cockpit.*Doable.*can the search ship today.*roll out web|Your cockpit.*Doable.*roll out web.*can the search ship today`},
	"support":              {`Kannst du trotzdem weiterarbeiten`, `wir kümmern uns darum`},
	"backup-check":         {`backup-check 1.1.0 · run 1 · failed.*/var/backups/app.*!retry`},
}

// afterwards has what else must hold when a tour is over.
var afterwards = map[string]func(*tab){
	"deploy": func(b *tab) {
		b.see("#comments", `docket:v1:\w+:\S{300}`)
	},
	"announce": func(b *tab) {
		b.until(fetched(`#comments a[href^="api/files/"]`), "round 2: drafting")
		b.see(`.card[aria-current="true"]`, "announce · succeeded.*deploy · succeeded")
		b.see("#comments", "▷ announce.*Asked: “Announce this") // The earlier cards are folded.
		b.until(`/Reply !approve/.test(document.getElementById("comments").innerText)`, "false")
	},
	"staged-release": func(b *tab) {
		b.see(column("shipped"), "Release 2.4.0")
	},
}

// fetched is an expression for the type and the content of what a link leads to.
func fetched(link string) string {
	return fmt.Sprintf(`fetch(document.querySelector(%q)?.href ?? "icon.svg")
		.then(async (r) => r.headers.get("Content-Type") + " " + await r.text())`, link)
}

func TestEachTourGoesAsItsHintsSay(t *testing.T) {
	b := browse(t)
	set, err := setUp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	b.see(".notice", "Simulation")
	for i, tour := range set.Tours {
		tour.Hints = slices.DeleteFunc(tour.Hints, func(h hint) bool { return h == hint{Text: h.Text} }) // only a remark
		if len(tour.Hints) != len(outcomes[tour.Playbook]) {
			t.Fatalf("the tour of %s needs an outcome for each hint", tour.Playbook)
		}
		book := `[data-playbook="` + tour.Playbook + `"]`
		if i > 0 { // the first is open already
			b.click(book + " summary")
		}
		for n, hint := range tour.Hints {
			b.click(fmt.Sprintf("%s li:nth-child(%d) button", book, n+1))
			if _, status, drag := strings.Cut(strings.TrimSuffix(hint.Text, "”"), "“"); drag {
				b.perform(chromedp.DragAndDrop(chromedp.CSS(`.card[aria-current="true"]`), chromedp.CSS(column(status))))
			} else {
				b.press(kb.Enter)
			}
			pane := ".ticket"
			if hint.Chat != "" {
				pane = ".chat"
			} else if hint.Kill {
				b.see("#log", "kill -9.*probe ended step=migrate")
			}
			b.see(pane, outcomes[tour.Playbook][n])
			if strings.HasSuffix(hint.Type, "--dry-run") {
				b.see(`.card[aria-current="true"]`, "staged-release · failed")
			}
		}
		if check := afterwards[tour.Playbook]; check != nil {
			check(b)
		}
	}
	b.quiet()
}

func TestThePage(t *testing.T) {
	const playbook = `version: 1.0.0
description: "<b>mine</b>"
triggers: [{ type: moved, to: in progress }]
steps:
  - { id: sign, approval: { by: [bosses], show: "{{ ticket.title }}?" } }
  - { id: close, ticket: { close: true } }`
	dir, save := folder(t, playbook)
	b := browse(t, "--playbooks", dir, "--state", "link")
	const markup = `<img src=x> & <b>bold</b>`

	t.Log("by keyboard alone: create a ticket, move it, and approve in a thread as somebody else")
	b.tabTo("#new")
	b.press(kb.Enter)
	b.press(markup + kb.Tab + "# Plan" + kb.Enter + "1. **one** [a](https://a.invalid/) [b](javascript:void) " + markup)
	b.press(kb.Tab + kb.Tab + kb.Enter)
	b.see("#ticket-title", regexp.QuoteMeta(markup))
	b.tabTo(`.card[aria-current="true"]`)
	b.press(kb.ArrowRight, chromedp.ModifierShift)
	b.see("#comments", "waiting for approval.*"+regexp.QuoteMeta(markup))
	b.until(`document.activeElement.closest(".column")?.dataset.status`, "in progress")
	b.tabTo("#who")
	b.press(kb.ArrowDown)
	b.tabTo(`[data-state="waiting"] [aria-label="Reply to docket"]`)
	b.press(kb.Enter)
	b.press("!approve" + kb.Enter)
	b.see(".post[data-threaded]", "Ben.*!approve")
	b.see(column("complete"), regexp.QuoteMeta(markup)+".*mine · succeeded")

	t.Log("a record is a short link, a description is rendered, and a file can be added and opened")
	b.until(`document.getElementById("comments").innerText.includes("docket:v1")`, "false")
	b.see("#comments a", "§ docket")
	b.see(`.description [data-kind="heading"]`, "^Plan$")
	b.see(`.description [data-number="1"] .bold`, "^one$")
	b.until(`[...document.querySelectorAll(".description a")].map((a) => a.href)`, "^https://a.invalid/$")
	report := filepath.Join(t.TempDir(), "größe & #1.html")
	if err := os.WriteFile(report, []byte(markup), 0o600); err != nil {
		t.Fatal(err)
	}
	b.perform(chromedp.SetUploadFiles(chromedp.CSS(".files input"), []string{report}))
	b.see(".files a", "^größe & #1.html$")
	b.until(fetched(".files a"), "^text/plain.* "+regexp.QuoteMeta(markup)+"$")

	t.Log("people's text stays text")
	for _, box := range []string{"#comment-text", ".tags input", "#say-text"} {
		b.tabTo(box)
		b.press(markup + kb.Enter)
	}
	for _, where := range []string{`#comments > :last-child`, ".description", ".tags", "#messages"} {
		b.see(where, regexp.QuoteMeta(markup))
	}
	b.see("#shelf", "<b>mine</b>")
	b.until(`document.querySelectorAll("main img, main b").length`, "^0$")

	t.Log("the pane says what only the daemon knows")
	save(playbook + "\n  - { id: more, value: 1 }")
	b.see("#shelf", "does not load.*mine.yaml:1:1: mine 1.0.0 is published with other content.*mine 1.0.0 stays in use")
	save(playbook)
	b.until(`document.querySelectorAll(".fault").length`, "^0$")

	t.Log("a draft outlasts a kill, and a look at another ticket")
	b.tabTo("#comment-text")
	b.press("half a thought")
	b.click("#restart")
	b.see("#phase", "killed")
	b.click(column("to do") + " .card")
	b.until(`document.getElementById("comment-text").value`, "^$")
	b.click(column("complete") + " .card")
	b.until(`document.getElementById("comment-text").value`, "^half a thought$")
	b.quiet()

	t.Log("a page of another origin cannot write")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>Another site") }))
	defer other.Close()
	b.perform(chromedp.Navigate(other.URL))
	b.eval(fmt.Sprintf(`fetch("%s/api/say", { method: "POST", mode: "no-cors", body: '{"as": "Ana", "chat": "ops", "text": "from elsewhere"}' }).catch(String)`, b.url))
	if strings.Contains(b.state().story(), "from elsewhere") {
		t.Error("another origin wrote on the board")
	}

	t.Log("the page says when the board is gone")
	b.perform(chromedp.Navigate(b.url))
	b.see("#phase", "running")
	b.stop()
	b.see("#problem", "The board has stopped")
}
