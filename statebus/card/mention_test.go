package card

import (
	"slices"
	"strings"
	"testing"

	"docket/clickup"
	"docket/playbooks/run"
)

func TestAQuestionNotifiesOnlyWhomItsPlaybookMentions(t *testing.T) {
	ana, ben := run.Person{ID: "1", Name: "Ana"}, run.Person{ID: "2", Name: "Ben"}
	cleo := run.Person{ID: "3", Name: "Cleo"}
	people := map[string][]run.Person{"1": {ana}, "2": {ben}, "leads": {cleo}}
	style := Style{Limit: 4000, Mention: func(names []string) []run.Person { return people[names[0]] }}
	w := &run.Wait{
		For: run.ForAnswer, Plain: true, Question: "@Ben says that @Ana, @gone and @leads know. Why?",
		Mentions: []run.Person{ana, {ID: "gone"}, {ID: "leads"}},
	}
	r := run.Run{State: run.Waiting, Steps: []run.Step{{Path: "q", Status: run.StepWaiting, Wait: w}}}
	for _, body := range []clickup.Body{Render(r, style), Question(r, style)} {
		var called []string
		for _, line := range body {
			for _, span := range line.Spans {
				if span.Mention != "" {
					called = append(called, span.Mention)
				}
			}
		}
		shown := strings.Contains(body.String(), "@Ben says that @Ana, @gone and @leads know. Why? (cc @Cleo)")
		if !shown || !slices.Equal(called, []string{"1", "3"}) {
			t.Errorf("it calls %v, and reads:\n%s", called, body)
		}
	}
}
