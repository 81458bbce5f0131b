package agentix

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/format"
	"docket/playbooks/run"
	"docket/playbooks/schedule"
)

// triggers returns the cron triggers, and their schedules as they are written.
// They name no list: the host has that from its config.
func (b *builder) triggers() (cron []format.Trigger, written []string) {
	for _, t := range b.Triggers {
		own := map[string]text{"webhook": t.Source, "mail": t.Source, "kafka": t.Topic, "cron": t.Schedule}[t.Type]
		for _, given := range []text{t.Source, t.Topic, t.Schedule, t.Timezone} {
			if given.Set() && given != own && (t.Type != "cron" || given != t.Timezone) {
				b.faults.Errorf(given.Pos, "this does not belong to a %s trigger; remove it", t.Type)
			}
		}
		switch {
		case t.Type == "manual":
		case own.Value == "":
			b.faults.Errorf(t.Pos, "a webhook or mail trigger needs a source, kafka a topic, and cron a schedule")
		case t.Type == "cron":
			cron, written = append(cron, format.Cron(t.Pos, b.schedule(t), t.Timezone.Value)), append(written, own.Value)
		default:
			b.faults.Warn(warning.NeverFires, t.Pos,
				"docket takes no %s events, so this trigger never fires; start the pipeline with !run %s", t.Type, b.Name.Value)
		}
	}
	return cron, written
}

// schedule returns a trigger's schedule without a field for seconds.
func (b *builder) schedule(t trigger) string {
	spec, at := t.Schedule.Value, t.Schedule.Pos
	if fields := strings.Fields(spec); len(fields) == 6 {
		spec = strings.Join(fields[1:], " ")
		step, stepped := strings.CutPrefix(fields[0], "*/")
		switch n, err := strconv.Atoi(step); {
		case err == nil && stepped && n > 0 && 60%n == 0 && spec == "* * * * *":
			spec = fmt.Sprintf("@every %ds", n)
		case err != nil || stepped || n < 0 || n > 59:
			b.faults.Errorf(at, `docket cannot fire on these seconds; name one second, or write a schedule like "*/10 * * * * *"`)
		case n > 0:
			b.faults.Warn(warning.PassedOver, at, "docket fires at the start of the minute, and not at second %d", n)
		}
	}
	if _, err := schedule.Zone(t.Timezone.Value); err != nil {
		b.faults.Errorf(t.Timezone.Pos, "%v", err)
	} else if _, err := schedule.Parse(spec, t.Timezone.Value); err != nil {
		b.faults.Errorf(at, "%v", err)
	} else if b.settings().List == "" {
		b.faults.Warn(warning.NeverFires, t.Pos,
			`this trigger fires only once docket.yaml says which list takes its tickets, as in openagentix: { list: "901" }`)
	}
	return spec
}

// Cause is why a run of a pipeline is to start.
type Cause struct {
	ID      string // the run's
	Trigger int    // the index of the one that fired, if one did
	Event   run.Event
	Command run.Command
	Input   run.JSON // from a host that is given it
}

// Local returns the event of a run by hand that is given a file of JSON.
func Local(file []byte) (map[string]any, error) {
	data, err := eval.Decode(file)
	if err != nil || isEnvelope(data) {
		return object(data), err
	}
	return map[string]any{"specversion": "1.0", "type": manualEvent, "source": "/sources/local/cli", "data": data}, nil
}

const manualEvent = "io.openagentix.manual"

func isEnvelope(v any) bool {
	_, typed := object(v)["type"].(string)
	return typed && object(v)["specversion"] == "1.0"
}

// Envelope returns a run's input, which is the CloudEvent that its cause amounts
// to, unless the pipeline may not run.
func (p *Pipeline) Envelope(c Cause, s run.Scene) (map[string]any, error) {
	if err := refusal(p.unmet, s.Services.Pipelines); err != nil {
		return nil, err
	}
	event := map[string]any{
		"specversion": "1.0", "id": c.ID, "time": c.Event.At.UTC().Format(time.RFC3339),
		"type": manualEvent, "source": "/sources/docket", "subject": s.Ticket.ID,
	}
	if c.Event.Type == run.OnCron && c.Trigger >= 0 && c.Trigger < len(p.schedules) {
		spec := p.schedules[c.Trigger]
		event["type"], event["subject"], event["data"] = "io.openagentix.cron.tick", spec, map[string]any{"schedule": spec, "scheduledAt": event["time"]}
		return event, nil
	}
	data, err := payload(c)
	if isEnvelope(data) {
		delete(event, "subject")
		maps.Copy(event, object(data))
	} else if data != nil {
		event["data"] = data
	}
	return event, err
}

// payload returns what a person or a host has given a run: the JSON under the
// command, and its key=value arguments. Any other note is the key note.
func payload(c Cause) (any, error) {
	data, err := eval.ValueOf(c.Input)
	if err != nil {
		return nil, fmt.Errorf("its event is not JSON: %w", err)
	}
	args, err := eval.Params{}.Bind(c.Command, nil)
	if err != nil {
		return nil, err
	}
	note := strings.TrimSpace(strings.Trim(strings.TrimPrefix(strings.TrimSpace(c.Command.Note), "```json"), "`"))
	if strings.HasPrefix(note, "{") || strings.HasPrefix(note, "[") {
		if data, err = eval.Decode([]byte(note)); err != nil {
			return nil, fmt.Errorf("the event under the command is not JSON (%w); put it in a code block, which keeps its quotes straight", err)
		}
	} else if note != "" {
		args["note"] = note
	}
	switch {
	case len(args) == 0:
		return data, nil
	case data != nil && (object(data) == nil || isEnvelope(data)):
		return nil, errors.New("arguments cannot be added to this event; put them into its JSON")
	}
	merged := map[string]any{}
	maps.Copy(merged, object(data))
	maps.Copy(merged, args)
	return merged, nil
}
