package statebus

import (
	"strings"
	"testing"

	"docket/clickup"
)

const ticketURL = "https://app.clickup.com/t/t1"

func TestALinkThatIsChangedIsDamageAndNeverACommand(t *testing.T) {
	b := offline()
	earlier := b.keys.Sign("t1", []byte(`{"seq":1}`)) // as a step might print it
	whole := ticketURL + "#" + b.keys.Sign("t1", []byte(`{"seq":2}`))
	decode := func(link string) Entry {
		line := clickup.Line{Spans: []clickup.Span{{Text: label, Link: link}}}
		return b.decode("t1", clickup.Comment{Body: append(clickup.Text("!approve\n"+earlier), line)})
	}
	if e := decode(whole); e.Record == nil || e.Record.Seq != 2 {
		t.Errorf("the whole link gives %+v, %v", e.Record, e.Err)
	}
	for n := range len(whole) {
		if e := decode(whole[:n]); e.Err == nil {
			t.Errorf("%q gives %+v", whole[:n], e.Record)
		}
	}
}

// FuzzLink tries any label and target on a comment's last line.
func FuzzLink(f *testing.F) {
	b := offline()
	genuine := b.keys.Sign("t1", []byte(`{"epoch":1,"seq":1}`))
	for _, link := range []string{"", "#", ticketURL + "#" + genuine, "#" + genuine[:30], "#docket:v2:a:#" + genuine} {
		f.Add("a card", label, link)
		f.Add(probeText, "other", link)
	}
	f.Fuzz(func(t *testing.T, text, shown, link string) {
		body := append(clickup.Text(text), clickup.Line{Spans: []clickup.Span{{Text: shown, Link: link}}})
		e := b.decode("t1", clickup.Comment{Body: body})
		if e.Record != nil && !sameSentinel(body, clickup.Text(genuine)) {
			t.Fatalf("%q verifies", link)
		}
		if shown == label && !isProbe(body) && e.Spoken() {
			t.Fatal("a comment with the label passes for a person's words")
		}
		if last := body[len(body)-1].Spans[0]; last.Text != shown || last.Link != link {
			t.Fatal("reading has changed the comment")
		}
		// Whatever the text says, what is written as a link is read as it was written.
		written, err := b.encode("t1", clickup.Text("▶ "+strings.ToValidUTF8(text, "")), Record{Topic: "x"})
		if err != nil {
			t.Fatal(err)
		}
		linked, _ := (&links{url: func(string) string { return ticketURL }}).dress("t1", written)
		if e := b.decode("t1", clickup.Comment{Body: linked}); e.Record == nil || e.Altered {
			t.Fatalf("under %q the record is %+v, %v", text, e.Record, e.Err)
		}
	})
}
